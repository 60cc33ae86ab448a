// What the source calls the value that is computed at a position: a variable's name, or else the expression.
//
// clang locates a binary operation at its operator, and a call or a load at its first word. Only that one line is read.

const C_TOKEN = /\/\/.*|\/\*.*?\*\/|\.?\d(?:[eEpP][-+]|[\w.])*|[\p{L}\w]+|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S/gu;

/** The binary operators, those that bind tightest first. */
const PRECEDENCE = ["* / %", "+ -", "<< >>", "< > <= >=", "== !=", "&", "^", "|", "&&", "||", "? :"].map((row) => row.split(" "));

const isAssignment = (word) => /^(?:<<|>>|[-+*/%&|^])?=$/.test(word);
const isIdentifier = (word) => /^[\p{L}_]/u.test(word ?? "");
const endsExpression = (word) => isAssignment(word) || /^(?:[,;{}]|return|else|\/[/*].*)$/.test(word);

/** The position in PRECEDENCE of a binary operator, or -1. */
function precedenceAt(words, at) {
  const followsOperand = /[\p{L}\w.)\]]$|\+\+|--/u.test(words[at - 1] ?? "") && words[at - 1] !== "return";
  return followsOperand ? PRECEDENCE.findIndex((row) => row.includes(words[at])) : -1;
}

/** The last word, going from `at`, before a bracket closes or an operator binds less tightly than `precedence`. */
function operandEnd(words, at, direction, precedence) {
  const [opening, closing] = direction > 0 ? ["([", ")]"] : [")]", "(["];
  let [end, depth] = [at, 0];
  for (let word; (word = words[end + direction]); end += direction) {
    if (!depth && (closing.includes(word) || endsExpression(word) || precedenceAt(words, end + direction) > precedence)) break;
    depth += opening.includes(word) - closing.includes(word);
  }
  return end;
}

/** The first word of something like `a.b[i]`, given its last. */
function designatorStart(words, last) {
  if (words[last] === "]") return designatorStart(words, operandEnd(words, last, -1, Infinity) - 2);
  return [".", "->"].includes(words[last - 1]) ? designatorStart(words, last - 2) : last;
}

/** The first and last word of what is computed at a word. An assignment stands for its target, and a loop for its counter. */
function expressionAt(words, at) {
  const [word, precedence] = [words[at], precedenceAt(words, at)];
  const isStep = word === "++" || word === "--";
  const tested = words.indexOf(";", at) + 1;
  if (word === "for") return tested && isIdentifier(words[tested]) ? [tested, tested] : [];
  if (word === "?" && precedence >= 0) return [operandEnd(words, at, -1, precedence - 1), operandEnd(words, at, 1, precedence)];
  if (isStep && isIdentifier(words[at + 1])) return [at + 1, operandEnd(words, at + 1, 1, -1)];
  if (isStep || isAssignment(word)) return [designatorStart(words, at - 1), at - 1];
  if (precedence >= 0) return [operandEnd(words, at, -1, precedence), operandEnd(words, at, 1, precedence - 1)];
  if (/^(?:if|while|do|switch|return|[^\p{L}\w*!~-])$/u.test(word)) return [];
  return [designatorStart(words, at), operandEnd(words, at, 1, -1)];
}

/** Null if there is no expression at `position` in `line`. */
function nameAt(line, position) {
  const tokens = [...line.matchAll(C_TOKEN)];
  const words = tokens.map(([word]) => word);
  const at = tokens.findIndex((token) => token.index === position);
  const [first, last] = at < 0 ? [] : expressionAt(words, at);
  if (!tokens[first] || !tokens[last]) return null;
  const isWholeValue = words[first - 1] === "=" && [";", ","].includes(words[last + 1]);
  const isVariable = isIdentifier(words[first - 2]) && ![".", "->"].includes(words[first - 3]);
  // `*p = …` stores, while `int *p = …` declares.
  const isStore = words[first - 3] === "*" && !isIdentifier(words[first - 4]);
  return isWholeValue && isVariable && !isStore ? words[first - 2] : line.slice(tokens[first].index, matchedSpan(tokens[last]).end);
}
