// A drop zone that sends a file in chunks, so that its size is limited by the disk and not by memory.
window.cofire = window.cofire || {};

(() => {
  const h = React.createElement;
  const RETRIES = 5;

  const ask = async (url, options, attempt = 0) => {
    const reply = await fetch(url, options).catch(() => null);
    if (!reply || [502, 503, 504].includes(reply.status)) {
      if (attempt === RETRIES) throw new Error("The upload was cut off. Check the connection and drop the file again.");
      await new Promise((resume) => setTimeout(resume, 500 * 2 ** attempt));
      return ask(url, options, attempt + 1);
    }
    const answer = await reply.json().catch(() => ({}));
    if (!reply.ok) throw new Error(answer.error ?? `The server refused the upload (status ${reply.status}).`);
    return answer;
  };

  const send = async (address, file, report) => {
    const body = JSON.stringify({ name: file.name, size: file.size });
    let { id, received, chunk_bytes } = await ask(address, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    try {
      while (received < file.size) {
        const chunk = { method: "PUT", headers: { "Content-Type": "application/octet-stream" }, body: file.slice(received, received + chunk_bytes) };
        ({ received } = await ask(`${address}/${id}?offset=${received}`, chunk));
        report(received / file.size);
      }
    } catch (error) {
      fetch(`${address}/${id}`, { method: "DELETE" }).catch(() => {}); // else it counts against the user's storage
      throw error;
    }
    return id;
  };

  cofire.Upload = ({ id, address, title, hint, className = "", setProps }) => {
    const [state, setState] = React.useState({});
    const take = async (files) => {
      const file = files[0];
      if (!file || state.name) return;
      if (files.length > 1) return setState({ error: "Drop one file at a time. Zip a folder first." });
      setState({ name: file.name, share: 0 });
      try {
        setProps({ upload: await send(address, file, (share) => setState({ name: file.name, share })) });
        setState({});
      } catch (error) {
        setState({ error: error.message });
      }
    };
    const hovering = (over) => (event) => {
      event.preventDefault();
      event.currentTarget.classList.toggle("over", over);
      if (event.type === "drop") take(event.dataTransfer.files);
    };
    const chosen = ({ target }) => {
      take([...target.files]);
      target.value = "";
    };
    return h("label", { id: typeof id === "string" ? id : null, className: `drop ${className}`, onDragOver: hovering(true), onDragLeave: hovering(false), onDrop: hovering(false) },
      h("input", { type: "file", onChange: chosen }),
      h("span", { className: "icon upload" }),
      h("strong", null, state.name ? `Uploading ${state.name}` : title),
      state.name ? h("progress", { value: state.share }) : h("span", { className: "muted" }, hint),
      state.error && h("span", { className: "notice bad", role: "alert" }, state.error));
  };
})();
