"""Checks that each operation on a dialect's reference page has an example, and that the example verifies.

An example goes into a function whose parameters are the values that it uses and does not define. Each parameter starts
with the type `none`, and then takes the type that the parser asks for.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SECTION = re.compile(r"^### `(\w+\.\w+)`.*?(?=^##+ |\Z)", re.M | re.S)
CODE = re.compile(r"^```mlir\n(.*?)^```", re.M | re.S)
VALUE = re.compile(r"%[a-z]\w*")
DEFINITION = re.compile(r"(?:%\w+, )*%\w+(?::\d+)? =")
ERROR = re.compile(r"^<stdin>:(\d+):\d+: error: (.*)", re.M)
WRONG_TYPE = re.compile(r"use of value '(%\w+)' expects different type than prior uses: '(.*)' vs 'none'")

# What an example needs around it, where a function is not enough. `$` stands for the example.
FUNCTION = "func.func @example(PARAMETERS) {\n$\nreturn\n}"
CONTEXTS = {
    "spmd.global": "$",
    "simt.global": "$",
    "spmd.address_of": "spmd.global shared @tile size 4 align 4\n" + FUNCTION,
    "simt.address_of": "simt.global shared @tile size 4 align 4\n" + FUNCTION,
    "spmd.launch": "func.func @tile(%p: !spmd.ptr<global>, %n: i32) attributes {spmd.task} { return }\n" + FUNCTION,
    "spmd.yield": FUNCTION.replace(
        "$", "%n = spmd.lane_id\n%last = spmd.foreach %i = %n to %n iter_args(%x = %next) -> (f32) : i32 {\n$\n}"
    ),
}


@dataclass
class Example:
    """One block of code in an operation's section."""

    operation: str
    code: str
    parameters: dict[str, str]

    def module(self) -> str:
        """The example in its context, and the line that ends its part of a split file."""
        parameters = ", ".join(f"{name}: {kind}" for name, kind in self.parameters.items())
        context = CONTEXTS.get(self.operation, FUNCTION)
        return context.replace("PARAMETERS", parameters).replace("$", self.code) + "\n// -----\n"


def free_values(code: str) -> list[str]:
    """The values that the code uses and does not define."""
    code = re.sub(r'"[^"]*"', "", code)
    defined = VALUE.findall(" ".join(DEFINITION.findall(code)))
    return [name for name in VALUE.findall(code) if name not in defined]


def read(page: Path) -> list[Example]:
    """The examples on a page. Each operation must have one that uses it."""
    examples = []
    for section in SECTION.finditer(page.read_text()):
        operation, blocks = section[1], CODE.findall(section[0])
        if not any(re.search(rf"{re.escape(operation)}\b", code) for code in blocks):
            sys.exit(f"{operation} has no example")
        examples += [Example(operation, code, dict.fromkeys(free_values(code), "none")) for code in blocks]
    if not examples:
        sys.exit(f"{page} has no operations")
    return examples


def verify(examples: list[Example]) -> None:
    """Parses all the examples at once, until no parameter lacks its type."""
    while True:
        modules = [example.module() for example in examples]
        by_line = [example for example, text in zip(examples, modules, strict=True) for _ in text.splitlines()]
        command = ["kopt", "--split-input-file", "--pass-pipeline=builtin.module()"]
        done = subprocess.run(command, input="".join(modules), capture_output=True, text=True, timeout=120)
        if done.returncode == 0:
            return
        errors = ERROR.findall(done.stderr)
        if not errors:
            sys.exit(f"kopt exits with {done.returncode}: {done.stderr}")
        for line, message in errors:
            example, wanted = by_line[int(line) - 1], WRONG_TYPE.fullmatch(message)
            if not wanted or example.parameters.get(wanted[1]) != "none":
                sys.exit(f"the example of {example.operation} is wrong: {message}\n{example.code}")
            example.parameters[wanted[1]] = wanted[2]


if __name__ == "__main__":
    verify([example for page in sys.argv[1:] for example in read(Path(page))])
