// Places in a text. Spans count code points, where JavaScript's strings count UTF-16 units.

const PAGE = 5000;
const BREAKS = [/\n\s*\n/g, /[.!?]\s+/g, /\s+/g];

let last = { text: "", letters: [] };

export function lettersOf(text) {
  // The string itself is kept, since an equal copy would be compared letter by letter at each call.
  last = { text, letters: text === last.text ? last.letters : Array.from(text) };
  return last.letters;
}

export const wordsAt = (text, [start, end]) => lettersOf(text).slice(Math.max(0, start), end).join("");

export const isSame = (one, other) => String(one) === String(other);

export const overlap = (one, other) => Boolean(one && other) && one[0] < other[1] && other[0] < one[1];

/** Spans that cover the text. One ends at a paragraph or a sentence if it can, and cuts no mention. */
export function pagesOf({ text, mentions }) {
  const pages = [];
  const { length } = lettersOf(text);
  let start = 0;
  let next = 0; // The first mention that no page has yet.
  while (length - start > 1.2 * PAGE) {
    const half = wordsAt(text, [start + PAGE / 2, start + PAGE]);
    const found = BREAKS.map((pattern) => [...half.matchAll(pattern)].at(-1)).find(Boolean);
    const kept = found ? half.slice(0, found.index + found[0].length) : half;
    let end = start + PAGE / 2 + Array.from(kept).length;
    while (mentions[next]?.span[0] < end) end = Math.max(end, mentions[next++].span[1]);
    pages.push([start, end]);
    start = end;
  }
  return [...pages, [start, length]];
}

/** The words round some spans: pieces that lie outside and inside a span by turns. */
export function quote(text, spans, reach) {
  const plain = (span) => wordsAt(text, span).replace(/\s+/g, " ");
  const before = (at) => (at > reach ? plain([at - reach, at]).replace(/^\S* ?/, "…") : plain([0, at]));
  const after = (at) => {
    const words = plain([at, at + reach]);
    return at + reach < lettersOf(text).length ? words.replace(/(?:[.,]? )?\S*$/, "…") : words;
  };
  const pieces = [];
  let done = null;
  for (const span of spans.toSorted((a, b) => a[0] - b[0])) {
    if (done === null) pieces.push(before(span[0]));
    else if (span[0] - done <= 4 * reach) pieces.push(plain([done, span[0]]));
    else pieces.push(`${after(done)} ${before(span[0]).slice(1)}`);
    pieces.push(plain(span));
    done = span[1];
  }
  return [...pieces, after(done)];
}

/** Where these words stand whole within a span, in any letter case and with any spaces. */
export function placesOf(text, words, within) {
  if (!/[\p{L}\p{N}]/u.test(words)) return [];
  const literal = words.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const edge = "(?:(?<![\\p{L}\\p{M}\\p{N}])|(?![\\p{L}\\p{M}\\p{N}]))";
  const part = wordsAt(text, within);
  const at = (index) => within[0] + Array.from(part.slice(0, index)).length;
  const found = part.matchAll(new RegExp(edge + literal + edge, "giu"));
  return Array.from(found, (match) => [at(match.index), at(match.index + match[0].length)]);
}
