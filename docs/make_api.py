"""Write api.md from the docstrings: `python docs/make_api.py`. A test checks that it is current."""

import ast
import importlib
import inspect
import re
from itertools import pairwise
from pathlib import Path

PACKAGES = "vector", "agents", "envs", "states", "mdp", "chains", "complexity", "hardness"
PACKAGES += "sweeps", "plots", "experiments"
MODULES = {
    "lg": "loco_gym",
    "lg.rates": "loco_gym.exploration.rates",
    "lg.moves": "loco_gym.exploration.moves",
    **{f"lg.{name}": f"loco_gym.{name}" for name in PACKAGES},
    "sb3": "loco_gym.integrations.sb3",
    "tianshou": "loco_gym.integrations.tianshou",
}
# What the package's layers call on each other, and users need not.
PLUMBING = re.compile(
    r"_.*|.*_on_keys?|check_.*|.*state_dict|.*explorer_state|restore_explorer|advance|build|catch_up"
    r"|change|greedy_core|link|offer_seed|set_exploring|spread|state_key|take_over|tell|use"
)
ROOT = Path(__file__).parents[1]


def page():
    seen, lines = set(), ["# API reference", ""]
    lines += ["`python docs/make_api.py` makes this page from the docstrings.", ""]
    lines += [" · ".join(f"[{name}](#{name.replace('.', '')})" for name in MODULES), ""]
    for prefix, path in MODULES.items():
        module = importlib.import_module(path)
        lines += [f"## {prefix}", "", summary(module), ""]
        for name in getattr(module, "__all__", dir(module)):
            thing = getattr(module, name)
            if (inspect.isclass(thing) or inspect.isfunction(thing)) and thing not in seen:
                seen.add(thing)
                lines += entry(f"{prefix}.{name}", thing)
    return "\n".join(lines)


def entry(name, thing):
    source = Path(inspect.getsourcefile(thing)).relative_to(ROOT).as_posix()
    lines = [f"### [{name}](../{source})", ""]
    if not getattr(thing, "_is_protocol", False):
        lines += [f"`{call(name, thing)}`", ""]
    lines += [as_markdown(inspect.getdoc(thing)), ""]
    if inspect.isclass(thing) and (rows := members(thing)):
        lines += ["| Member | Meaning |", "|---|---|", *rows, ""]
    return lines


def members(kind):
    """List a class's own members. A rule's are for the explorer to call, so they are left out."""
    if hasattr(kind, "_Packed") and kind.__name__ != "ReplayBuffer":
        return []
    body = ast.parse(inspect.getsource(kind)).body[0].body
    rows = [
        f"| `{field.target.id}` | {cell(text.value.value)} |"
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    ]
    for name in vars(kind):
        member = getattr(kind, name, None)
        is_shown = inspect.isroutine(member) or isinstance(member, property)
        if is_shown and not PLUMBING.fullmatch(name) and member.__doc__:
            label = call(name, member) if callable(member) else name
            rows.append(f"| `{label}` | {summary(member)} |")
    return rows


def call(name, thing):
    """Write a call with its defaults, and without annotations."""
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return name
    has_init = inspect.isclass(thing) and inspect.isfunction(thing.__init__)
    signature = inspect.signature(thing.__init__ if has_init else thing)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    bare = [each.replace(annotation=each.empty) for each in parameters]
    return name + re.sub(r"<(\w+\.\w+): .*?>", r"\1", str(inspect.Signature(bare)))


def summary(thing):
    return cell(inspect.getdoc(thing).splitlines()[0])


def cell(text):
    return " ".join(text.split()).replace("|", r"\|")


def as_markdown(docstring):
    """Turn Google's sections into lists."""
    lines, is_list = [], False
    for line in docstring.splitlines():
        if re.fullmatch(r"(Args|Attributes|Returns|Raises):", line):
            lines += ["", f"**{line[:-1]}**", ""][not lines[-1] :]
            is_list = True
        elif is_list and line.startswith("    "):
            lines.append(re.sub(r"^(\w+): ", r"- `\1`: ", line[4:]))
        else:
            lines.append(re.sub(r"^## (.*)", r"**\1.**", line))
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
