// Puts the page together: the shell, the view for the kind of file, and the panels.

import { html } from "../../report/assets/dom.js";
import { showDevs } from "./devs/view.js";
import { addRunPanel } from "./run/panel.js";
import { call, messageOf } from "./shell/api.js";
import { Editor } from "./shell/editor.js";
import { addFileCommands } from "./shell/files.js";
import { addFindings } from "./shell/findings.js";
import { addText } from "./shell/text.js";
import { showSystem } from "./system/view.js";

try {
  const editor = new Editor(await call("state"));
  addFileCommands(editor);
  addFindings(editor);
  addText(editor);
  if (editor.state.kind === "devs") showDevs(editor);
  else showSystem(editor);
  addRunPanel(editor);
  await editor.start();
} catch (error) {
  document.body.replaceChildren(
    html("div", { class: "alert failure fatal" }, html("b", {}, "This file cannot be opened"), html("pre", {}, messageOf(error)),
      html("a", { href: "." }, "Back to the first file")));
}
