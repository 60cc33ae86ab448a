// Colours one line at a time. Each grammar lists its tokens, the first match winning.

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
const MOST_COLOURED = 1000;

const TOKENIZERS = Object.fromEntries(
  Object.entries(GRAMMARS).map(([language, grammar]) => {
    const choices = Object.values(grammar).map((token) => `(${token.source})`);
    return [language, { kinds: Object.keys(grammar), pattern: new RegExp(choices.join("|"), "g") }];
  }),
);

/** Strings and spans that together hold `text`. */
function highlight(text, language) {
  const { kinds, pattern } = TOKENIZERS[language];
  const parts = [];
  let end = 0;
  for (const match of text.slice(0, MOST_COLOURED).matchAll(pattern)) {
    const kind = kinds.find((_, index) => match[index + 1] !== undefined);
    if (kind === "plain" || kind === "word") continue;
    parts.push(text.slice(end, match.index), span(`t-${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}
