// The components of app/pages/widgets.py that read and write the view. The URL's query is its only store.
window.cofire = window.cofire || {};

(() => {
  const h = React.createElement;
  const MOVED = "_dashprivate_pushstate"; // the event that dcc.Location listens for

  cofire.go = (url) => {
    history.pushState({}, "", url);
    dispatchEvent(new CustomEvent(MOVED));
  };

  const listed = (value) => [value ?? []].flat().filter((one) => one !== "").map(String);

  const changed = (changes) => {
    const query = new URLSearchParams(location.search);
    for (const [field, value] of Object.entries(changes)) {
      query.delete(field);
      for (const one of new Set(listed(value))) query.append(field, one);
    }
    return location.pathname + (query.size ? `?${query}` : "");
  };

  cofire.choose = (changes) => {
    const url = changed(changes);
    if (url !== location.pathname + location.search) cofire.go(url);
  };

  cofire.onMove = (listener) => {
    addEventListener(MOVED, listener);
    addEventListener("popstate", listener);
    return () => {
      removeEventListener(MOVED, listener);
      removeEventListener("popstate", listener);
    };
  };

  cofire.useQuery = () => new URLSearchParams(React.useSyncExternalStore(cofire.onMove, () => location.search));

  const holds = (query, changes) =>
    Object.entries(changes).every(([field, value]) => `${query.getAll(field).sort()}` === `${listed(value).sort()}`);

  // A plain click stays in the page; any other, such as one that opens a tab, is the browser's.
  const following = (changes) => (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    cofire.choose(changes);
  };

  cofire.Query = ({ setProps }) => {
    React.useEffect(() => {
      const page = location.pathname;
      setProps({ search: location.search });
      return cofire.onMove(() => location.pathname === page && setProps({ search: location.search }));
    }, []);
    return null;
  };

  cofire.Choose = ({ changes, current, className, children }) => {
    const query = cofire.useQuery();
    const active = current ?? holds(query, changes);
    return h("a", { href: changed(changes), onClick: following(changes), className, "aria-current": active || null }, children);
  };

  cofire.CopyLink = () => {
    const [copied, setCopied] = React.useState("");
    cofire.useQuery();
    const onClick = () => navigator.clipboard.writeText(location.href).then(() => setCopied(location.href));
    return h("button", { className: "button", onClick }, copied === location.href ? "Copied" : "Copy link");
  };

  cofire.Listing = ({ label, columns, rows, choices }) => {
    const query = cofire.useQuery();
    const numeric = columns.map((_, column) => column > 0 && rows.some((row) => /^-?\d/.test(row[column])));
    const decimals = columns.map((_, column) => Math.max(0, ...rows.map((row) => `${row[column]}`.split(".")[1]?.length ?? 0)));
    const shown = (value, column) => (typeof value === "number" && decimals[column] < 5 && !`${value}`.includes("e") ? value.toFixed(decimals[column]) : value);
    const side = (column) => (numeric[column] ? "number" : null);
    const body = rows.map((row, place) => {
      const changes = choices?.[place];
      const cells = row.map((value, column) =>
        h("td", { key: column, className: side(column) },
          changes && !column ? h("a", { href: changed(changes), onClick: following(changes) }, value) : shown(value, column)));
      const chosen = changes && { onClick: following(changes), "aria-current": holds(query, changes) || null, className: "choice" };
      return h("tr", { key: place, ...chosen }, cells);
    });
    const head = columns.map((name, column) => h("th", { key: column, scope: "col", className: side(column) }, name));
    return h("div", { className: "listing" },
      h("table", { "aria-label": label }, h("thead", null, h("tr", null, head)), h("tbody", null, body)));
  };

  cofire.Checks = ({ rows }) =>
    h("div", { className: "checks" }, rows.flatMap(([words, tone, name, detail]) => [
      h("span", { key: `${name}?`, className: `badge ${tone}` }, words),
      h("p", { key: name }, h("b", null, `${name}. `), h("span", { className: "muted" }, detail)),
    ]));

  // Ticks again only after the reply, so that a slow callback still renders; or after a while without one, so that
  // the page comes back to life when the server does. A quick pace slackens to a tenth of the time waited so far.
  const [SLACKEST, UNANSWERED] = [400, 8000];
  cofire.Poll = ({ tick = 0, answered = 0, every, setProps }) => {
    const began = React.useMemo(() => performance.now(), [!every]);
    React.useEffect(() => {
      if (!every) return;
      const pause = Math.max(every, Math.min((performance.now() - began) / 10, SLACKEST));
      const timer = setTimeout(() => setProps({ tick: tick + 1 }), answered >= tick ? pause : UNANSWERED);
      return () => clearTimeout(timer);
    }, [tick, answered, every]);
    return null;
  };

  // The membership table follows the selection without being sent again.
  const selected = () => new URLSearchParams(location.search).getAll("neuron");
  window.dashAgGridFunctions = {
    ...window.dashAgGridFunctions,
    isSelected: (row) => selected().includes(row?.neuron),
    naturally: new Intl.Collator(undefined, { numeric: true }).compare,
    pickRow: ({ data, event }) => {
      if (event.type === "keydown" && event.key !== "Enter") return;
      const others = event.shiftKey || event.ctrlKey || event.metaKey ? selected() : [];
      const neuron = others.includes(data.neuron) ? others.filter((one) => one !== data.neuron) : [...others, data.neuron];
      cofire.choose({ neuron, cluster: data.cluster > 0 ? data.cluster : null });
    },
  };
  window.dashAgGridComponentFunctions = {
    ...window.dashAgGridComponentFunctions,
    Cluster: ({ value, clusters }) =>
      value == null ? null : h("span", { className: "swatch", style: { "--colour": clusters[value].colour } }, clusters[value].name),
  };
  cofire.onMove(() => {
    const chosen = selected();
    for (const row of document.querySelectorAll(".members .ag-row[row-id]")) {
      row.classList.toggle("chosen", chosen.includes(row.getAttribute("row-id")));
    }
  });
})();
