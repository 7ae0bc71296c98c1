// Shortens a long name in the middle, so that both its namespace and its function stay readable.

/** Operators are single tokens, because their brackets have no partners. */
const TOKENS = /operator(?:<=>|<<=?|>>=?|[<>]=?|\(\))|->|\(\)|[<>()]|\w+|[^]/gu;

/** Replaces whatever is nested in more than `kept` pairs of brackets with an ellipsis.
 * @param {string[]} tokens @param {number} kept */
function foldBrackets(tokens, kept) {
    let depth = 0;
    let text = "";
    for (const token of tokens) {
        if (token === ">" || token === ")") depth--;
        if (depth <= kept) text += token;
        if ((token === "<" || token === "(") && depth++ === kept) text += "…";
    }
    // Brackets that don't pair up are not template arguments or parameters.
    return depth ? tokens.join("") : text;
}

/** Drops template arguments and parameters first, the innermost first, and then the middle of what is left.
 * @param {string} name @param {number} length in characters */
export function shorten(name, length) {
    if (name.length <= length) return name;
    const tokens = name.match(TOKENS) ?? [];
    let characters = [...name];
    // Rust puts a method's type in brackets, as in <Type as Trait>::method, so those stay.
    const least = name.startsWith("<") ? 1 : 0;
    for (let kept = 2; kept >= least && characters.length > length; kept--) characters = [...foldBrackets(tokens, kept)];
    if (characters.length <= length) return characters.join("");
    const head = Math.floor(length / 3);
    return [...characters.slice(0, head), "…", ...characters.slice(head + 1 - length)].join("");
}
