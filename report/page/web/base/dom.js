// Building the page. A string only ever becomes a text node or an attribute's value.
import { printable, whereabouts } from "./format.js";
import { shorten } from "./shorten.js";

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Replaces an element's children. @param {Element} parent @param {...Content} children */
export function fill(parent, ...children) {
    parent.replaceChildren();
    add(parent, ...children);
}

/** @param {Element} parent @param {...Content} children */
export function add(parent, ...children) {
    for (const child of children) {
        if (Array.isArray(child)) child.forEach((each) => add(parent, each));
        else if (child) parent.append(typeof child === "string" ? printable(child) : child);
    }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {...Content} children
 */
export function element(tag, attributes = {}, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes))
        if (value !== undefined) made.setAttribute(name, String(value));
    add(made, ...children);
    return made;
}

/**
 * @param {Record<string, string | boolean | undefined>} attributes
 * @param {() => void} action
 * @param {...Content} children
 */
export function button(attributes, action, ...children) {
    const made = element("button", { type: "button", ...attributes }, ...children);
    made.addEventListener("click", action);
    return made;
}

/** Writes a name's title as its text, shortened to suit the window unless the reader asked for whole names.
 * @param {HTMLElement} name */
export function fitName(name) {
    const whole = byId("whole-names").getAttribute("aria-pressed") === "true";
    const length = Math.min(Math.max(Math.floor(innerWidth / 16), 40), 90);
    name.textContent = whole ? name.title : shorten(name.title, length);
    return name;
}

/** A name that the program chose, such as a function's or a tag's. @param {string} name */
export function named(name) {
    return fitName(element("bdi", { class: "name", title: printable(name) }));
}

/** @param {...Content} children */
export function note(...children) {
    return element("span", { class: "note" }, ...children);
}

/** @param {Place} place */
export function placeLabel(place) {
    return [named(place.function), " ", note(whereabouts(place))];
}

/** @param {string} colour a custom property of the style sheet */
export function swatch(colour) {
    return element("span", { class: "swatch", style: `background: var(${colour})` });
}

/** A row of large figures. @param {([label: Content, figure: string, detail?: Content] | false)[]} figures */
export function figureRow(figures) {
    return element("dl", { class: "figures" }, figures.map((figure) => figure && element("div", {},
        element("dt", {}, figure[0]),
        element("dd", { class: "figure" }, figure[1]),
        element("dd", { class: "note" }, figure[2]))));
}

/** Shows a section that is hidden until it has something to say. @param {string} id @param {...Content} children */
export function showSection(id, ...children) {
    byId(id).hidden = false;
    add(byId(id), ...children);
}

/** Calls back whenever the element's width has changed. @param {HTMLElement} target @param {() => void} action */
export function onResize(target, action) {
    let width = target.clientWidth;
    new ResizeObserver(() => {
        if (target.clientWidth === width) return;
        width = target.clientWidth;
        requestAnimationFrame(action);
    }).observe(target);
}
