// The inputs of app/pages/widgets.py. They are Mantine's own: Dash's wrappers of them keep a copy of the value and
// report it after a timer, so that a quick second pick, or a quick press of a button, loses what was entered.
window.cofire = window.cofire || {};

(() => {
  const h = React.createElement;

  cofire.Pick = ({ kind, data, value, options, setProps }) =>
    h(MantineCore[kind], { ...options, data, value: value ?? null, onChange: (value) => setProps({ value }) });

  // Shows what is being typed until the field is left, or until something else changes `stored`.
  const Typed = ({ kind, stored, store, options }) => {
    const [draft, setDraft] = React.useState(null);
    const typing = draft?.over === stored;
    const onBlur = () => {
      if (typing && kind === "TextInput") store(draft.value);
      setDraft(null);
    };
    const events = {
      TextInput: {
        onChange: ({ target }) => setDraft({ value: target.value, over: stored }),
        onKeyDown: ({ key }) => key === "Enter" && onBlur(),
      },
      // A number counts as soon as it is in range.
      NumberInput: {
        onChange: (value) => {
          const counts = value !== "" && value >= options.min && value <= options.max;
          setDraft({ value, over: counts ? `${+value}` : stored });
          if (counts) store(+value);
        },
      },
    };
    return h(MantineCore[kind], { ...options, ...events[kind], value: typing ? draft.value : stored, onBlur });
  };

  cofire.Bound = ({ kind, field, fallback, options }) => {
    const found = cofire.useQuery().getAll(field);
    const stored = kind === "MultiSelect" ? found : (found.at(-1) ?? fallback ?? null);
    const store = (value) => cofire.choose({ [field]: value });
    if (kind.endsWith("Select")) return h(MantineCore[kind], { ...options, value: stored, onChange: store });
    return h(Typed, { kind, stored: `${stored}`, store, options });
  };

  cofire.Form = ({ subject, values, fields, to }) => {
    const [drafts, setDrafts] = React.useState({});
    const shown = { ...values, ...drafts[subject] };
    const onSubmit = (event) => {
      event.preventDefault();
      dash_clientside.set_props(to, { data: { ...shown, subject, at: event.timeStamp } });
    };
    const inputs = Object.entries(fields).map(([name, options]) => {
      const onChange = ({ target: { value } }) => setDrafts((all) => ({ ...all, [subject]: { ...all[subject], [name]: value } }));
      return h(MantineCore.TextInput, { ...options, key: name, size: "xs", value: shown[name], onChange });
    });
    return h("form", { className: "row ends", onSubmit }, inputs, h("button", { className: "button" }, "Save"));
  };
})();
