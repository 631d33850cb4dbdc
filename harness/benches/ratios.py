"""Side-by-side benchmarks. Each prints ratios, which depend on the machine far less than times do."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

RELEASE = Path(__file__).resolve().parents[2] / "target" / "release"
CONFORM = str(RELEASE / "pine-conform")
REFERENCE = [str(RELEASE / "pine-ref"), "-profile", "nullable"]
MODES = ("row", "column")
Command = list[str]
# This stands in front of a runner for one run, to keep each job's files and note its arguments.
RECORDER = """
job=$(mktemp -d "${0%/*}/job.XXXXXXXX")
for word; do
    case $word in -*) ;; *) cp "$word" "$job"; word=$job/${word##*/} ;; esac
    line="$line '$word'"
done
echo "$line" >> "${0%/*}/jobs"
"""


def seconds(command: Command, statuses: tuple[int, ...]) -> float:
    start = time.perf_counter()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False).returncode
    if status not in statuses:
        raise SystemExit(f"{shlex.join(command)} exited with status {status}")
    return time.perf_counter() - start


def megabytes(command: Command) -> float:
    """Peak resident memory. GNU time is small, so its own memory does not hide the command's, as Python's would."""
    timed = subprocess.run(
        ["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
    )
    return int(timed.stderr.split()[-1]) / 1024


def medians(commands: dict[str, Command], repeats: int, statuses: tuple[int, ...] = (0,)) -> dict[str, float]:
    """Takes turns, so that a busy moment falls on every command alike."""
    turns = [{name: seconds(command, statuses) for name, command in commands.items()} for _ in range(repeats)]
    return {name: statistics.median(turn[name] for turn in turns) for name in commands}


def show(title: str, commands: dict[str, Command], times: dict[str, float], with_memory: bool) -> None:
    """Ratios are to the first command."""
    print(title)
    first = next(iter(commands))
    memory = {name: megabytes(command) for name, command in commands.items() if with_memory}
    for name, taken in times.items():
        held = f"{memory[name]:8.1f} MB {memory[name] / memory[first]:6.2f}x" if with_memory else ""
        print(f"  {taken:9.3f} s {taken / times[first]:8.3f}x {held}  {name}")


def write(folder: Path, name: str, content: object) -> str:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return str(path)


def cli(options: argparse.Namespace, folder: Path) -> None:
    """The harness against a bare loop that starts the same processes, and against the reference."""
    recorder = folder / "record.sh"
    recorder.write_text(f'{RECORDER}exec {options.runner} "$@"\n')
    run = [CONFORM, "run", "--jobs", str(options.jobs)]
    seconds([*run, "--cli", f"sh {shlex.quote(str(recorder))}"], (0, 1))
    # xargs would stop at a runner that dies on a signal. Go's exits with status 2 instead.
    bare = ["xargs", "-a", str(folder / "jobs"), "-L", "1", "-P", str(options.jobs), *shlex.split(options.runner)]
    commands = {
        "bare loop": bare,
        "run --cli": [*run, "--cli", options.runner],
        "run on the reference, with as many jobs": run,
        "run on the reference, with its default jobs": [CONFORM, "run"],
    }
    processes = len((folder / "jobs").read_text().splitlines())
    show(f"{processes} processes", commands, medians(commands, options.repeats, (0, 1, 123)), with_memory=False)


def drivers(options: argparse.Namespace, folder: Path) -> None:
    """An adapter against the stock runner, on the cases that both can run; and whether their verdicts agree."""
    subprocess.run([CONFORM, "export", "--small", str(folder / "suite")], stdout=subprocess.DEVNULL, check=True)
    cases = folder / "suite" / "cases"
    for path in cases.rglob("*.json"):
        if {"adapter", "probe", "runner"} & set(json.loads(path.read_text(encoding="utf-8")).get("needs", [])):
            path.unlink()
    run = [CONFORM, "run", "--jobs", str(options.jobs), "--cases", str(cases)]
    engines = {"cli": options.runner, "adapter": options.adapter}
    commands = {name: [*run, f"--{name}", engine, "--json", str(folder / name)] for name, engine in engines.items()}
    times = medians({"cli": commands["cli"]}, 1, (0, 1)) | medians(
        {"adapter": commands["adapter"]}, options.repeats, (0, 1)
    )

    results = [json.loads((folder / name).read_text(encoding="utf-8"))["results"] for name in engines]
    verdicts = [
        [(r["case"], r["storage"], r["status"], r.get("failure", {}).get("summary")) for r in rs] for rs in results
    ]
    differing = [pair for pair in zip(*verdicts, strict=True) if pair[0] != pair[1]]
    ran = sum(status != "skip" for _, _, status, _ in verdicts[0])
    show(f"{ran} runs, {len(differing)} with another verdict", commands, times, with_memory=False)
    for pair in differing:
        print(*pair, sep="\n")


def pipeline(options: argparse.Namespace, folder: Path) -> None:
    """pine-ref against real runners, on one config and request."""
    runners = {"pine-ref": REFERENCE} | {runner: shlex.split(runner) for runner in options.runner}
    for mode in MODES:
        config = json.loads(options.config.read_text(encoding="utf-8")) | {"storage_mode": mode}
        files = ["-config", write(folder, "config.json", config), "-request", str(options.request)]
        commands = {name: runner + files for name, runner in runners.items()}
        show(f"{mode} mode", commands, medians(commands, options.repeats), with_memory=True)


def sized(folder: Path, mode: str, operators: int, rows: int) -> Command:
    """Copies, which run beside each other, between sorts and filters, on rows with nil and missing fields."""
    reads = {"item_defaults": {"a": 0}, "$metadata": {"item_input": ["a"]}}

    def operator(n: int) -> object:
        lists = {"item_input": ["a"], "item_output": [f"b{n % 5}"]}
        copy = reads | {"type_name": "transform_copy", "direction": "item_to_item", "$metadata": lists}
        sort = reads | {"type_name": "reorder_sort", "order": ["asc", "desc"][n % 2]}
        return [copy, copy, copy, sort, reads | {"type_name": "filter_condition", "value": n + 1}][n % 5]

    config = {
        "storage_mode": mode,
        "pipeline_config": {"operators": {f"op{n}": operator(n) for n in range(operators)}},
        "pipeline_group": {"main": {"pipeline": [f"op{n}" for n in range(operators)]}},
        "flow_contract": {"item_output": ["a", "b0", "b1", "b2"]},
    }
    items = [[{"a": n * 7919 % 10007 + 0.5}, {"a": None}, {}, {"a": -n}][n % 4] for n in range(rows)]
    name = f"{mode}-{operators}-{rows}"
    request = write(folder, f"{name}-request.json", {"common": {}, "items": items})
    return [*REFERENCE, "-config", write(folder, f"{name}.json", config), "-request", request]


def scale(options: argparse.Namespace, folder: Path) -> None:
    """Ten times the rows, the operators and the cases."""
    groups = {}
    for mode in MODES:
        groups[f"{mode} mode, 10 operators"] = {f"{n} rows": sized(folder, mode, 10, n) for n in (20_000, 200_000)}
        groups[f"{mode} mode, 100 rows"] = {f"{n} operators": sized(folder, mode, n, 100) for n in (1_000, 10_000)}
    case = json.loads(subprocess.check_output([CONFORM, "show", "input/nil-sort-key", "--part", "case"]))
    for count in (1_000, 10_000):
        for n in range(count):
            write(folder, f"{count}/{n}.json", case)
    groups["run on the reference"] = {
        f"{n} cases": [CONFORM, "run", "--cases", str(folder / str(n))] for n in (1_000, 10_000)
    }
    for title, commands in groups.items():
        show(title, commands, medians(commands, options.repeats), with_memory=True)


def flow(operators: dict[str, object], outputs: list[str]) -> object:
    return {
        "pipeline_config": {"operators": operators},
        "pipeline_group": {"main": {"pipeline": list(operators)}},
        "flow_contract": {"item_output": outputs},
    }


def branches(count: int, rows: int) -> tuple[object, object]:
    """Lua features that do not depend on each other."""

    def feature(n: int) -> object:
        script = {"lua_script": f"function f() return a * {n} + 1 end", "function_for_item": "f"}
        return script | {"type_name": "transform_by_lua", "$metadata": {"item_input": ["a"], "item_output": [f"b{n}"]}}

    config = flow({f"op{n}": feature(n) for n in range(count)}, [f"b{n}" for n in range(count)])
    return config, {"common": {}, "items": [{"a": n} for n in range(rows)]}


def recalls(count: int, rows: int) -> tuple[object, object]:
    def recall(n: int) -> object:
        items = [{"a": n * rows + row} for row in range(rows)]
        return {"type_name": "recall_static", "items": items, "$metadata": {"item_output": ["a"]}}

    return flow({f"op{n}": recall(n) for n in range(count)}, ["a"]), {"common": {}, "items": []}


def authoring(options: argparse.Namespace, folder: Path) -> None:
    """`new`, `check` and `bless` against one run of pine-ref, on wide pipelines and on ten times their size."""
    made = {f"{n} branches, {rows} rows": branches(n, rows) for n, rows in [(40, 50), (400, 50), (4000, 50)]}
    made |= {f"8 branches, {rows} rows": branches(8, rows) for rows in (5_000, 50_000)}
    made |= {f"{n} Recalls of {rows} rows": recalls(n, rows) for n, rows in [(8, 20), (80, 20), (8, 200)]}
    inputs = {
        title: (write(folder, f"{title}/config.json", config), write(folder, f"{title}/request.json", request))
        for title, (config, request) in made.items()
    }
    inputs |= {Path(config).name: (config, request) for config, request in options.pipeline}
    for title, (config, request) in inputs.items():
        case = (options.keep or folder) / f"{title.removesuffix('.json').replace(' ', '-')}.json"
        new = [CONFORM, "new", str(case), "--force", "--config", config, "--request", request, "--profile", "nullable"]
        seconds(new, (0,))
        # Blessing a case that passes would show too little, so each turn gets a copy whose expectation is wrong.
        wrong = json.loads(case.read_text(encoding="utf-8")) | {"expect": {"output": {"common": {}, "items": [{}]}}}
        copies = [write(folder, "wrong.json", wrong), str(folder / "blessed.json")]
        commands = {
            "pine-ref": [*REFERENCE, "-config", config, "-request", request],
            "new": new,
            "check": [CONFORM, "check", str(case)],
            "bless": ["sh", "-c", 'cp "$1" "$2" && exec "$0" bless "$2"', CONFORM, *copies],
        }
        show(title, commands, medians(commands, options.repeats), with_memory=False)


def verify(options: argparse.Namespace, folder: Path) -> None:
    """`verify` against the engine alone on the same jobs, and its memory on ten times the file."""
    sample = json.loads(options.request.read_text(encoding="utf-8"))

    def command(count: int, adapter: str) -> Command:
        path = folder / f"{count}.jsonl"
        requests = (sample | {"common": sample["common"] | {options.vary: str(n)}} for n in range(count))
        path.write_text("".join(json.dumps(request) + "\n" for request in requests), encoding="utf-8")
        files = ["--config", str(options.config), "--request", str(path)]
        return [CONFORM, "verify", "--jobs", str(options.jobs), *files, "--adapter", adapter]

    # Each of the adapter's processes leaves its jobs in a file. They are then given again, with nobody to judge them.
    seconds(
        command(options.count, shlex.join(["sh", "-c", f'tee "$0/jobs.$$" | {options.adapter}', str(folder)])), (0,)
    )
    alone = 'for jobs in "$0"/jobs.*; do "$@" < "$jobs" & done; wait'
    commands = {
        "verify": command(options.count, options.adapter),
        "the engine alone": ["sh", "-c", alone, str(folder), *shlex.split(options.adapter)],
    }
    show(f"{options.count} requests", commands, medians(commands, options.repeats), with_memory=False)
    commands = {f"{n} requests": command(n, options.adapter) for n in (options.count // 10, options.count)}
    show("ten times the file", commands, medians(commands, 1), with_memory=True)


def audit(options: argparse.Namespace, folder: Path) -> None:
    """`audit` against the default `run`, and on a pipeline that goes through the same operators several times."""

    def command(copies: int) -> Command:
        config = json.loads(options.config.read_text(encoding="utf-8"))
        parts, main = config["pipeline_config"], config["pipeline_group"]["main"]
        operators, flows = parts["operators"], parts.get("pipeline_map", {})
        parts["operators"] = {f"{name}.{n}": entry for n in range(copies) for name, entry in operators.items()}
        parts["pipeline_map"] = {
            f"{name}.{n}": {"pipeline": [f"{step}.{n}" for step in entry["pipeline"]]}
            for n in range(copies)
            for name, entry in flows.items()
        }
        main["pipeline"] = [f"{step}.{n}" for n in range(copies) for step in main["pipeline"]]
        return [
            CONFORM,
            "audit",
            "--config",
            write(folder, f"{copies}.json", config),
            "--request",
            str(options.request),
        ]

    commands = {"run": [CONFORM, "run"]} | {f"audit, {n} times the operators": command(n) for n in (1, options.copies)}
    engine = ["--jobs", str(options.jobs), "--adapter", options.adapter]
    commands = {name: words + engine for name, words in commands.items()}
    show(options.config.name, commands, medians(commands, options.repeats, (0, 1)), with_memory=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    commands = parser.add_subparsers(required=True)

    def command(benchmark: Callable[[argparse.Namespace, Path], None]) -> argparse.ArgumentParser:
        arguments = commands.add_parser(benchmark.__name__, help=benchmark.__doc__)
        arguments.set_defaults(benchmark=benchmark)
        return arguments

    command(scale)
    arguments = command(authoring)
    arguments.add_argument("--pipeline", nargs=2, action="append", default=[], metavar=("CONFIG", "REQUEST"))
    arguments.add_argument("--keep", type=Path, help="a folder for the cases that `new` writes")
    arguments = command(verify)
    arguments.add_argument("config", type=Path)
    arguments.add_argument("request", type=Path)
    arguments.add_argument("adapter")
    arguments.add_argument("--count", type=int, default=10_000)
    arguments.add_argument("--vary", default="user_id", help="a common field that is different in each request")
    arguments = command(audit)
    arguments.add_argument("config", type=Path)
    arguments.add_argument("request", type=Path)
    arguments.add_argument("adapter")
    arguments.add_argument("--copies", type=int, default=4)
    command(cli).add_argument("runner")
    arguments = command(drivers)
    arguments.add_argument("runner")
    arguments.add_argument("adapter")
    arguments = command(pipeline)
    arguments.add_argument("config", type=Path)
    arguments.add_argument("request", type=Path)
    arguments.add_argument("runner", nargs="+")

    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.benchmark(options, Path(folder))


if __name__ == "__main__":
    main()
