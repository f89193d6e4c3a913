// An upload button that sends a file in pieces, each after the kernel has answered the last.
const PIECE = 4e6; // bytes
const LIMIT = 1e9;

function render({ model, el }) {
  const [button, input, status] = ["button", "input", "span"].map((t) => document.createElement(t));
  button.className = "jupyter-button jupyter-widgets";
  button.textContent = model.get("label");
  Object.assign(input, { type: "file", hidden: true });
  status.setAttribute("role", "status");
  el.append(button, input, status);

  let answered = () => {};
  model.on("msg:custom", (answer) => answered(answer.problem));
  button.onclick = () => input.click();
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    let problem = file.size > LIMIT ? "That file is over 1 GB. Zip it, or export less." : "";
    for (let start = 0; !problem && (start < file.size || !start); start += PIECE) {
      status.textContent = ` Sending ${file.name}: ${Math.floor((100 * start) / (file.size || 1))}%`;
      const bytes = await file.slice(start, start + PIECE).arrayBuffer();
      const piece = { name: file.name, start, last: start + PIECE >= file.size };
      problem = await new Promise((resolve) => {
        answered = resolve;
        model.send(piece, undefined, [bytes]);
      });
    }
    status.textContent = ` ${problem}`;
    input.value = ""; // so that the same file can be sent again
  };
}

export default { render };
