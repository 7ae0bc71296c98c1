// Light and dark, and the colours of series. The page follows the system until the button is used.
import { byId } from "./dom.js";

export const COLOUR_COUNT = 8;

/** The CSS custom property for the series of this rank. Ranks past the last colour are all grey. @param {number} rank */
export function rankColour(rank) {
    return rank >= 0 && rank < COLOUR_COUNT ? `--colour-${rank}` : "--colour-other";
}

/** A custom property's value in the present theme, for a canvas, which can't use var(). @param {string} property */
export function themeColour(property) {
    return getComputedStyle(document.documentElement).getPropertyValue(property).trim();
}

export function setUpTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const root = document.documentElement;
    /** @param {boolean} dark */
    const choose = (dark) => {
        root.dataset.theme = dark ? "dark" : "light";
        byId("theme").setAttribute("aria-pressed", String(dark));
        document.dispatchEvent(new Event("themechange"));
    };
    choose(system.matches);
    system.addEventListener("change", () => choose(system.matches));
    byId("theme").addEventListener("click", () => choose(root.dataset.theme !== "dark"));
}
