"""Nothing that a user picks or types is lost, however quickly it comes and whatever the server sends meanwhile."""

import re

from playwright.sync_api import expect

# Picks the first option again and again, with 0, 1, 2, ... turns of the event loop between one pick and the next.
PICK_QUICKLY = """async (picks) => {
  const turn = () => new Promise((resume) => setTimeout(resume));
  for (let pick = 0; pick < picks; pick++) {
    [...document.querySelectorAll("[role=option]")].find((option) => option.checkVisibility()).click();
    await null;
    for (let wait = 0; wait < pick % 4; wait++) await turn();
  }
  return new URLSearchParams(location.search).getAll("neuron");
}"""


def test_quick_picks_all_count(visit, page):
    visit("tab=diagnostics")
    page.get_by_placeholder("Type an ID").click()
    page.get_by_role("option").first.wait_for()
    picked = [str(neuron) for neuron in range(1, 14)]
    assert page.evaluate(PICK_QUICKLY, len(picked)) == picked
    expect(page.locator(".mantine-Pill-root")).to_have_text(picked)


def test_a_number_can_be_typed_digit_by_digit_and_follows_the_history(visit, page):
    visit("tab=pairs&ranking=together")
    field = page.get_by_label("Together above")
    field.clear()
    for key, shown in zip("0.905", (None, None, "0.9", "0.9", "0.905"), strict=True):
        field.press(key)
        if shown:
            expect(page.get_by_text(f"An overall probability above {shown}.")).to_be_visible()
    expect(field).to_have_value("0.905")
    page.go_back()
    expect(field).to_have_value("0.9")


def test_a_setting_that_is_picked_just_before_fit_counts(server, page, small_recording):
    page.goto(f"{server.url}/recordings/{server.recording(small_recording)}")
    page.get_by_text("Model and settings").click()
    page.get_by_label("Noise", exact=True).first.click()
    option = page.get_by_role("option", name="cluster")
    option.wait_for()
    option.evaluate("(option) => (option.click(), document.getElementById('fit').click())")
    page.wait_for_url("**/runs/**")
    run = server.services.runs.get(server.actor, re.search(r"/runs/(\w+)", page.url)[1])
    server.services.runs.cancel(server.actor, run.id)
    assert run.settings["noise"] == "cluster"


def test_an_unsaved_name_outlives_a_redraw_and_stays_with_its_cluster(visit, page, figures):
    visit("tab=clusters&cluster=2")
    page.get_by_label("Name of cluster 2").fill("Half a tho")
    page.get_by_role("link", name="Group 3 (").click()
    expect(page.get_by_label("Name of cluster 3")).to_have_value("")
    page.go_back()
    expect(figures.title("members")).to_have_text("Members of group 2")
    expect(page.get_by_label("Name of cluster 2")).to_have_value("Half a tho")
