// The plain pages work without this. It adds the dashboard's theme, local times, confirmations and copying.
const theme = localStorage.getItem("mantine-color-scheme-value");
if (theme === "light" || theme === "dark") document.documentElement.style.colorScheme = theme;

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

async function refresh() {
  const answer = await fetch(location.href).catch(() => null);
  if (answer?.ok) {
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    document.querySelector("[data-refresh]").replaceWith(page.querySelector("[data-refresh]"));
    showLocalTimes();
  }
  setTimeout(refresh, 2000);
}

addEventListener("DOMContentLoaded", () => {
  showLocalTimes();
  if (document.querySelector("[data-refresh]")) setTimeout(refresh, 2000);
});

addEventListener("submit", (event) => {
  if (event.target.dataset.ask && !confirm(event.target.dataset.ask)) event.preventDefault();
});

addEventListener("click", ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  target.previousElementSibling.select();
  // The clipboard API is missing on plain HTTP, which a lab network may well use.
  if (document.execCommand("copy")) target.textContent = "Copied";
});
