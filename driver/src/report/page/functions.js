// Finds the functions in a listing.

/** For each language: a function's first line, which gives its name, and a test for its last. */
const FUNCTION_SYNTAX = {
  mlir: {
    start: /^\s*\w+\.func (?:\w+ )*@"?([^"(]+).*\{$/,
    endTest(first) {
      const end = `${first.match(/^ */)[0]}}`;
      return (line) => line === end;
    },
  },
  ll: { start: /^define [^@]*@"?([^"(]+)/, endTest: () => (line) => line === "}" },
  ptx: {
    start: /^(?:\.\w+ )?\.entry ([\w$]+)/,
    // Inline assembly may put braces anywhere in a line.
    endTest() {
      let depth = 0;
      return (line) => {
        depth += line.split("{").length - line.split("}").length;
        return depth === 0 && line === "}";
      };
    },
  },
  // An entry's code goes on through its own copies of what it calls, whose names start with `$`.
  sass: { start: /^([^.$\s].*):$/, endTest: () => () => false },
};

/** For each line, the name of the function that holds it, or null. */
function functionOfEachLine(lines, language) {
  const { start, endTest } = FUNCTION_SYNTAX[language];
  let open = null;
  return lines.map((line) => {
    const started = line.match(start)?.[1];
    if (started) open = { name: started, isEnd: endTest(line) };
    const name = open?.name ?? null;
    if (open?.isEnd(line)) open = null;
    return name;
  });
}
