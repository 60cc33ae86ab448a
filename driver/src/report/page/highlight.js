// Colours one line at a time. Each grammar lists its tokens, the first match winning.
//
// Colours are CSS highlights, and not elements: to replace a text node would lose the selection or the find bar's match.

const STRING = /"(?:[^"\\]|\\.)*"/;
const NUMBER = /-?\b(?:0[xXfFdD][\da-fA-F]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)[fFuUlLhH]*/;
const WORD = /[A-Za-z_$][\w$]*/;

const GRAMMARS = {
  c: {
    comment: /\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$)/,
    string: STRING,
    operation: new RegExp(
      "^\\s*#\\s*\\w+|\\b(?:(?:__)?(?:kernel|global|local|constant|private|restrict)|const|volatile|static|inline|" +
        "typedef|struct|union|enum|if|else|for|while|do|switch|case|default|break|continue|return|goto|sizeof)\\b",
    ),
    type: /\b(?:void|bool|size_t|unsigned|signed|(?:u?(?:char|short|int|long)|half|float|double)\d*)\b/,
    number: NUMBER,
    plain: WORD,
  },
  mlir: {
    comment: /\/\/.*/,
    string: STRING,
    value: /[%^][\w$.]+(?:#\d+)?/,
    symbol: /@[\w$.]+/,
    type: /![\w.]+|\b(?:[su]?i\d+|b?f\d+|index|(?:vector|memref)(?:<[^<>]*>)?)(?![\w.])/,
    plain: /#[\w.]+|[\w.]+(?= = )/,
    operation: /\b[a-z]\w*(?:\.\w+)+|\b(?:module|return|else|do)\b/,
    number: NUMBER,
    word: WORD,
  },
  ll: {
    comment: /;.*/,
    string: STRING,
    value: /%[\w$.-]+|^[\w$.-]+:/,
    symbol: /@[\w$.-]+/,
    operation: /(?<=^\s+(?:%\S+ = )?)[a-z]\w*|^(?:define|declare|attributes|target)\b/,
    type: /\b(?:i\d+|ptr|void|half|bfloat|float|double|label)\b/,
    number: NUMBER,
    plain: WORD,
  },
  ptx: {
    comment: /\/\/.*/,
    string: STRING,
    value: /%[\w.]+|\$\w+/,
    symbol: /(?<=\.entry )[\w$]+/,
    operation: /(?<=^\s+(?:@\S+\s+)?)[a-z][\w.:]*/,
    type: /\.[a-z]\w*/,
    number: NUMBER,
    plain: WORD,
  },
  sass: {
    symbol: /^[^.\s].*:$/,
    operation: /(?<=^\s+(?:@\S+\s+)?)[A-Z][\w.]*/,
    value: /\b(?:U?[RP](?:\d+|Z|T)|SR_[\w.]+)|\.L_\w+/,
    number: NUMBER,
    plain: WORD,
  },
};

/** The rest of a longer line stays plain. */
const MAX_COLOURED = 1000;

const TOKENIZERS = Object.fromEntries(
  Object.entries(GRAMMARS).map(([language, grammar]) => {
    const choices = Object.values(grammar).map((token) => `(${token.source})`);
    return [language, { kinds: Object.keys(grammar), pattern: new RegExp(choices.join("|"), "g") }];
  }),
);

/** The stretches of `text` that have a colour, as { kind, start, end }. */
function tokenSpans(text, language) {
  const { kinds, pattern } = TOKENIZERS[language];
  const spanOf = (match) => ({ kind: kinds.find((_, index) => match[index + 1] !== undefined), ...matchedSpan(match) });
  return Array.from(text.slice(0, MAX_COLOURED).matchAll(pattern), spanOf).filter(({ kind }) => kind !== "plain" && kind !== "word");
}

const matchedSpan = (match) => ({ start: match.index, end: match.index + match[0].length });

/** Colours a stretch of a text node as `::highlight(KIND)` says, and gives the function that undoes that. */
function highlight(node, { kind, start, end }) {
  if (!CSS.highlights) return () => {};
  if (!CSS.highlights.has(kind)) CSS.highlights.set(kind, new Highlight());
  const range = new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset: end });
  CSS.highlights.get(kind).add(range);
  return () => CSS.highlights.get(kind).delete(range);
}
