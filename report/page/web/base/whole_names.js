// The button that switches every name on the page between shortened and whole.
import { keepInAddress, updateAddress } from "./address.js";
import { byId, fitName, onResize } from "./dom.js";

function fitNames() {
    for (const name of document.querySelectorAll("bdi")) if (name.title) fitName(name);
}

export function setUpWholeNames() {
    const toggle = byId("whole-names");
    /** @param {boolean} whole */
    const choose = (whole) => {
        toggle.setAttribute("aria-pressed", String(whole));
        fitNames();
        return whole;
    };
    const pressed = () => toggle.getAttribute("aria-pressed") === "true";
    toggle.addEventListener("click", () => {
        choose(!pressed());
        updateAddress(toggle);
    });
    keepInAddress("names", { save: () => (pressed() ? "whole" : ""), restore: (text) => choose(text === "whole") || !text });
    onResize(document.body, fitNames);
}
