// A figure fetches its own data (app/figures/screen.py), when it is in sight and its address has changed.
window.cofire = window.cofire || {};

(() => {
  const h = React.createElement;
  const CONFIG = {
    showSendToCloud: false,
    displaylogo: false,
    showTips: false,
    displayModeBar: false,
    doubleClick: "reset",
    showAxisDragHandles: false,
  };
  const REST = 8; // times the length of the last reply

  const library = document.currentScript.src.replace(/assets\/figure\.js.*/, "plotly.js");
  let loading;
  const plotly = () =>
    (loading ??= new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src: library, onload, onerror }))));
  addEventListener("load", () => setTimeout(plotly, 300));

  const round = (value) => (Number.isInteger(value) ? value : Math.abs(value) < 100 ? +value.toPrecision(3) : Math.round(value));

  const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
  addEventListener("scroll", () => (tip.hidden = true), true);

  const describe = (chart, point) => {
    const [x, y] = [point.x, point.y].map((value, side) => chart.axes[side].names[Math.round(value)] ?? round(value));
    if (point.data.type === "heatmap") return [`${chart.scale.title}: ${+point.z.toFixed(3)}`, y, x];
    const { name, notes } = point.data.meta;
    const told = [x, y].map((value, side) => [chart.axes[side].title, value].filter((part) => part !== "").join(": "));
    return [notes[point.pointNumber] ?? name, ...told];
  };

  const listen = (plot, latest) => {
    plot.on("plotly_hover", ({ points: [point], event }) => {
      tip.replaceChildren(...describe(latest.current, point).map((textContent) => Object.assign(document.createElement("div"), { textContent })));
      document.body.append(tip);
      tip.hidden = false;
      tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
    });
    plot.on("plotly_unhover", () => (tip.hidden = true));
    plot.on("plotly_click", ({ points: [point], event }) => {
      const { axes, opens } = latest.current;
      const changes = {};
      for (const [{ picks }, position] of [[axes[1], point.y], [axes[0], point.x]]) {
        if (picks) (changes[picks[0]] ??= []).push(picks[1][Math.round(position)]);
      }
      if (!Object.keys(changes).length) return;
      if (event.shiftKey) changes.neuron?.unshift(...new URLSearchParams(location.search).getAll("neuron"));
      tip.hidden = true;
      cofire.choose(opens && !event.shiftKey ? { ...changes, tab: opens } : changes);
    });
  };

  // As wide as there is room for, and no higher than asked.
  const fit = ({ aspect, layout: { margin } }, room, height) => {
    if (!aspect) return { width: room, height };
    const [across, down] = [margin.l + margin.r, margin.t + margin.b];
    const inner = Math.max(Math.min(room - across, (height - down) * aspect), 60);
    return { width: Math.round(inner + across), height: Math.round(Math.max(inner / aspect, 28) + down) };
  };

  // Numbers that would crowd are thinned. Words are left to Plotly, which turns them.
  const thin = (axis, room) => {
    if (!axis.ticktext?.every((text) => Number.isFinite(+text))) return;
    const needed = axis.ticktext.length * (4 + 6.5 * Math.max(...axis.ticktext.map((text) => text.length)));
    for (const part of ["tickvals", "ticktext"]) axis[part] = axis[part].filter((_, place) => place % Math.ceil(needed / room) === 0);
  };

  const key = ({ legend, scale }) =>
    h("div", { className: "key" },
      scale && h("span", { className: "scale" }, scale.title, h("b", null, round(scale.low)),
        h("i", { style: { background: `linear-gradient(90deg, ${scale.colours})` } }), h("b", null, round(scale.high))),
      legend.map(([name, colour]) => h("span", { key: name, className: "swatch", style: { "--colour": colour } }, name)));

  const downloads = (address, query) =>
    h("details", { className: "save", onBlur: (e) => e.currentTarget.contains(e.relatedTarget) || (e.currentTarget.open = false) },
      h("summary", { "aria-label": "Download this figure", title: "Download this figure" }, h("span", { className: "icon download" })),
      h("div", null, Object.entries({ svg: "SVG", pdf: "PDF", png: "PNG", csv: "Its numbers (CSV)" }).map(([suffix, name]) =>
        h("a", { key: suffix, href: `${address}.${suffix}?${query}`, download: "", tabIndex: 0 }, name))));

  const Figure = ({ address, query, height, printable, every }) => {
    const [box, plot, latest, drawing] = [React.useRef(), React.useRef(), React.useRef(), React.useRef()];
    const [chart, setChart] = React.useState(null);
    const [[seen, setSeen], [room, setRoom], [drawn, setDrawn]] = [React.useState(false), React.useState(0), React.useState("")];
    const [busy, setBusy] = React.useState(false);
    const [due, setDue] = React.useState(false);
    const replied = React.useRef(0);
    const source = `${address}.json?${query}`;

    React.useLayoutEffect(() => {
      const [outer, inner] = [box.current, plot.current];
      const sight = new IntersectionObserver((all) => setSeen(all.at(-1).isIntersecting), { rootMargin: "40px" });
      const size = new ResizeObserver(() => setRoom(outer.clientWidth));
      sight.observe(outer);
      size.observe(outer);
      return () => {
        sight.disconnect();
        size.disconnect();
        tip.hidden = true;
        inner.removeAllListeners?.();
        // Plotly throws if a plot is purged while it draws, or while its timers for clicks and fonts are pending.
        drawing.current?.finally(() => setTimeout(Plotly.purge, 1000, inner));
      };
    }, []);

    // One request at a time, so that a live figure on a slow line is late and not blank. After a slow reply it rests
    // for longer, so that many viewers do not queue up behind each other.
    React.useEffect(() => {
      if (!seen || busy) return;
      if (chart?.source === source && !due) {
        const timer = every && setTimeout(() => setDue(true), chart.data ? every + Math.min(REST * replied.current, 3000) : every / 3);
        return () => clearTimeout(timer);
      }
      setBusy(true);
      const asked = performance.now();
      const answer = fetch(source).finally(() => (replied.current = performance.now() - asked));
      Promise.all([answer.then((reply) => reply.text()), plotly()])
        .then(([text]) => (text === chart?.text && source === chart.source ? chart : { ...JSON.parse(text), text, source }))
        .catch(() => (due && chart) || { error: "This figure could not be loaded. Reload the page to try again.", source })
        .then((found) => {
          setChart(found);
          setDue(false);
          setBusy(false);
        });
    }, [source, seen, busy, due, every]);

    const size = chart?.data && room ? fit(chart, room, Math.min(height, Math.max(innerHeight - 60, 480))) : null;
    React.useLayoutEffect(() => {
      if (!size) return chart?.data ? undefined : setDrawn(chart?.source);
      const first = !latest.current;
      latest.current = chart;
      // Zoom outlives a redraw as long as the axes stand for the same things.
      const layout = structuredClone({ ...chart.layout, ...size, uirevision: JSON.stringify(chart.axes) });
      thin(layout.xaxis, size.width - layout.margin.l);
      drawing.current = Plotly.react(plot.current, chart.data, layout, CONFIG).then(() => setDrawn(chart.source));
      if (first) listen(plot.current, latest);
    }, [chart, size?.width, size?.height]);

    const clickable = chart?.axes?.some((axis) => axis.picks);
    return h("figure", { ref: box, className: "figure", "aria-busy": drawn !== source, "data-name": address.split("/").at(-1) },
      chart?.data && h("header", null, h("h3", null, chart.title), printable && downloads(address, query)),
      chart?.data && key(chart),
      h("div", { ref: plot, className: clickable ? "plot clickable" : "plot", role: "img", "aria-label": chart?.title, hidden: !size, style: size }),
      !size && h("div", { className: chart ? "blank" : "blank skeleton", style: { height: Math.min(height + 50, chart ? 200 : 600) } }, chart?.empty ?? chart?.error),
      chart?.caption && h("figcaption", null, chart.caption));
  };

  cofire.Figure = (props) => h(Figure, { ...props, key: props.address });
})();
