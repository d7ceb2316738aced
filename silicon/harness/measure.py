#!/usr/bin/env python3
"""Translate the cases of cases.csv to CUDA, run them on an NVIDIA GPU and record Nsight Compute's counters.

The translation is textual and knows only the layout that the patterns here use: one top-level
statement a line, and a kernel's closing brace in column 0.
"""

import argparse
import csv
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Case = dict[str, str]  # a row of cases.csv

HERE = Path(__file__).resolve().parent
L1 = "l1tex__t_{}_pipe_lsu_mem_{}.sum"
METRICS = {
    "load_requests": L1.format("requests", "global_op_ld"),
    "store_requests": L1.format("requests", "global_op_st"),
    "l1_load_sectors": L1.format("sectors", "global_op_ld"),
    "l1_load_hits": L1.format("sectors", "global_op_ld_lookup_hit"),
    "l1_store_sectors": L1.format("sectors", "global_op_st"),
    "l1_local_load_sectors": L1.format("sectors", "local_op_ld"),
    "l1_local_load_hits": L1.format("sectors", "local_op_ld_lookup_hit"),
    "l1_local_store_sectors": L1.format("sectors", "local_op_st"),
    "l2_read_sectors": "lts__t_sectors_srcunit_tex_op_read.sum",
    "l2_read_hits": "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum",
    "l2_write_sectors": "lts__t_sectors_srcunit_tex_op_write.sum",
    "l2_fabric_sectors": "lts__t_sectors_srcunit_ltcfabric.sum",
    "l2_fabric_hits": "lts__t_sectors_srcunit_ltcfabric_lookup_hit.sum",
    "l2_sectors": "lts__t_sectors.sum",
    "l2_hits": "lts__t_sectors_lookup_hit.sum",
    "dram_read_sectors": "dram__sectors_read.sum",
    "dram_write_sectors": "dram__sectors_write.sum",
    "time_ns": "gpu__time_duration.sum",
    "sm_cycles": "sm__cycles_elapsed.max",
    "registers": "launch__registers_per_thread",
    "shared_config_bytes": "launch__shared_mem_config_size",
}
# Element type: PTX suffix, asm constraint, vector fields.
TYPES = {
    "float": ("f32", "f", [""]),
    "int": ("s32", "r", [""]),
    "unsigned": ("u32", "r", [""]),
    "short": ("s16", "h", [""]),
    "double": ("f64", "d", [""]),
    "float2": ("v2.f32", "f", [".x", ".y"]),
    "float4": ("v4.f32", "f", [".x", ".y", ".z", ".w"]),
}
LOAD_QUALIFIERS = {
    "ld_ca": ".ca",
    "l1_bypass": ".cg",
    "ld_cs": ".cs",
    "ld_lu": ".lu",
    "ld_cv": ".cv",
    "ld_nc": ".nc",
    "l1_evict_first": ".L1::evict_first",
    "l1_evict_last": ".L1::evict_last",
    "l1_no_allocate": ".L1::no_allocate",
}
STORE_QUALIFIERS = {"st_wb": ".wb", "st_cg": ".cg", "st_cs": ".cs", "st_wt": ".wt"}
LIMITS = {"l2_set_aside": "cudaLimitPersistingL2CacheSize", "l2_fetch_bytes": "cudaLimitMaxL2FetchGranularity"}


def access_struct(name: str, element: str, hints: dict[str, str]) -> str:
    """The load and store instructions of one buffer."""
    suffix, constraint, fields = TYPES[element]
    space = ".volatile.global" if "volatile" in hints else ".global"
    load = "ld" + space + "".join(q for h, q in LOAD_QUALIFIERS.items() if h in hints)
    store = "st" + space + "".join(q for h, q in STORE_QUALIFIERS.items() if h in hints)
    n = len(fields)
    values = ",".join(f"%{i}" for i in range(n))
    values = "{" + values + "}" if n > 1 else values
    setup = slot = operand = ""
    for priority in ("evict_first", "evict_last"):
        if "l2_" + priority in hints:
            fraction = float(hints["l2_" + priority] or 1)
            create = f"createpolicy.fractional.L2::{priority}.b64 %0, {fraction};"
            setup = f'unsigned long long policy; asm("{create}" : "=l"(policy));'
            load, store = load + ".L2::cache_hint", store + ".L2::cache_hint"
            slot, operand = f", %{n + 1}", ', "l"(policy)'
    if "l2_prefetch" in hints:
        load += f".L2::{hints['l2_prefetch']}B"
    outputs = ", ".join(f'"={constraint}"(v{f})' for f in fields)
    inputs = ", ".join(f'"{constraint}"(v{f})' for f in fields)
    return f"""struct {name}_access {{
  static __device__ {element} load({element}* p) {{ {element} v; {setup}
    asm volatile("{load}.{suffix} {values}, [%{n}]{slot};" : {outputs} : "l"(p){operand}); return v; }}
  static __device__ void store({element}* p, {element} v) {{ {setup}
    asm volatile("{store}.{suffix} [%{n}], {values}{slot};" :: {inputs}, "l"(p){operand}); }}
}};"""


def split_commas(text: str) -> list[str]:
    """Split at the commas outside parentheses."""
    parts, depth = [""], 0
    for char in text:
        depth += (char == "(") - (char == ")")
        if char == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += char
    return [part.strip() for part in parts if part.strip()]


def source(case: Case) -> str:
    """The case's pattern, with its constants and hints written in."""
    text = (HERE.parent / "patterns" / f"{case['pattern']}.pattern").read_text()
    for name, value in (change.split("=") for change in case["set"].split()):
        text = re.sub(rf"(?m)^(const int {name} = ).*?;", rf"\g<1>{value};", text)
    for name, hints in (change.split("=") for change in case["hint"].split()):
        text = re.sub(rf"(?m)^(buffer \w+ {name}\[.*?\])", rf"\1 hint({hints.replace('+', ', ')})", text)
    return text


def translate(case: Case) -> str:
    """One case as a C++ namespace that registers itself."""
    declarations, setup, windows, launches, buffers = [], [], [], [], set()
    in_kernel = False
    for line in source(case).splitlines():
        line = line.split("//")[0].rstrip()
        if m := re.match(r"__global__ void (\w+)\((.*)\) \{", line):
            params = split_commas(m[2])
            pointers = [p.split()[-1] for p in params if "*" in p]
            params = [f"T_{p.split()[-1]} {p.split()[-1]}" if "*" in p else p for p in params]
            declarations.append(f"template <{', '.join('class T_' + p for p in pointers)}>")
            declarations.append(f"__global__ void k_{m[1]}({', '.join(params)}) {{")
            in_kernel = True
        elif in_kernel or line.startswith("const "):
            declarations.append(line)
            in_kernel = in_kernel and line != "}"
        elif m := re.match(r"buffer (\w+) (\w+)\[(.*?)\](?: hint\((.*?)\))?(?: = (.*))?;$", line):
            element, name, length, hint_text, formula = m.groups()
            hints = dict(re.findall(r"(\w+)(?:\(([^)]*)\))?", hint_text or ""))
            size = f"sizeof({element}) * size_t({length})"
            buffers.add(name)
            declarations.append(access_struct(name, element, hints))
            setup.append(
                f"Buffer<{element}, {name}_access> {name}{{({element}*)bench.allocate({size}), bench.counter}};"
            )
            if formula:
                value = f"[] __device__ (int i) {{ return {formula}; }}"
                setup.append(f"fill<<<1024, 256, 0, bench.stream>>>({name}.base, {length}, {value});")
            if "l2_persist" in hints:
                windows.append(f"bench.persist({name}.base, {size}, {hints['l2_persist'] or 1});")
        elif line == "set accesses = as_written;":
            pass  # `access_struct` sees to that.
        elif m := re.match(r"(if .* |)set (\w+) = (.*);", line):
            setup.append(
                m[1]
                + (
                    f"bench.carveout = {m[3]};"
                    if m[2] == "shared_carveout"
                    else f"CHECK(cudaDeviceSetLimit({LIMITS[m[2]]}, {m[3]}));"
                )
            )
        elif m := re.match(r"\s*(\w+)<<<(.*)>>>\((.*)\);", line):
            shape = (split_commas(m[2]) + ["0"])[:3]
            types = ", ".join(f"decltype({a})" for a in split_commas(m[3]) if a in buffers)
            launches.append(f'bench.launch("{m[1]}", k_{m[1]}<{types}>, {", ".join(shape)}, {m[3]});')
        elif not line.startswith("device "):
            launches.append(line)
    body = "\n".join(setup + ["bench.make_cold();"] + windows + launches)
    return (
        f"namespace case_{re.sub(r'[^A-Za-z0-9]', '_', case['case'])} {{\n"
        + "\n".join(declarations)
        + f"\nvoid run(Bench& bench) {{\n{body}\n}}\n"
        + f'static int registered = (cases().push_back({{"{case["case"]}", run}}), 0);\n}}\n'
    )


def run(*command: object) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}")
    print(done.stderr, end="", file=sys.stderr)
    return done.stdout


def build(work: Path, cases: list[Case], name: str, *flags: str) -> Path:
    jobs = min(os.cpu_count() or 1, len(cases))
    sources = [HERE / "main.cu"]
    for job in range(jobs):
        sources.append(work / f"{name}{job}.cu")
        sources[-1].write_text('#include "harness.cuh"\n' + "".join(map(translate, cases[job::jobs])))
    objects = [work / f"{name}_{file.stem}.o" for file in sources]
    nvcc = ["nvcc", "-std=c++17", "--extended-lambda", f"-I{HERE}", *flags]
    with ThreadPoolExecutor(jobs + 1) as pool:
        list(pool.map(lambda pair: run(*nvcc, "-c", pair[0], "-o", pair[1]), zip(sources, objects, strict=True)))
    run(*nvcc, *objects, "-o", work / name)
    return work / name


def rows(output: str, tag: str) -> list[list[str]]:
    return [line.split()[1:] for line in output.splitlines() if line.startswith(tag + " ")]


def profile(bench: Path, attempt: int) -> list[dict[str, Any]]:
    """One row a launch. Odd attempts take the cases in reverse order."""
    log = bench.with_suffix(".csv")
    undisturbed = ["--replay-mode", "application", "--cache-control", "none", "--clock-control", "none"]
    wanted = ["-k", "regex:^k_", "--metrics", ",".join(METRICS.values())]
    as_table = ["--csv", "--page", "raw", "--print-units", "base", "--log-file", log]
    order = ["reverse"] if attempt % 2 else []
    printed = run("ncu", *undisturbed, *wanted, *as_table, bench, 1, *order)
    table = list(csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"')))[1:]
    launches = []
    for (name, index, kernel, _), row in zip(rows(printed, "LAUNCH"), table, strict=True):
        assert "k_" + kernel in row["Kernel Name"], (name, row["Kernel Name"])
        # A GPU with one L2 partition has no fabric metrics.
        counters = {
            key: round(float(row.get(metric, "0").replace(",", "").replace("n/a", "0")))
            for key, metric in METRICS.items()
        }
        launches.append({"case": name, "launch": int(index), "kernel": kernel, "run": attempt, **counters})
    return launches


def measure(work: Path, cases: list[Case], arch: str, runs: int) -> list[dict[str, Any]]:
    bench = build(work, cases, "bench", arch, "-maxrregcount=32", "-Xptxas=-warn-spills")
    if not runs:
        return []
    timed = run(bench, 3)
    print(timed.splitlines()[0], flush=True)
    micros = defaultdict(list)
    for name, index, _, time in rows(timed, "LAUNCH"):
        micros[name, int(index)].append(float(time))
    launches = [
        {**row, "event_time_ns": round(1000 * statistics.median(micros[row["case"], row["launch"]]))}
        for attempt in range(runs)
        for row in profile(bench, attempt)
    ]

    counted = run(build(work, cases, "count", arch, "-DCOUNT", "-maxrregcount=64"), 1)
    for name, written in rows(counted, "LOADS"):
        issued = sum(row["load_requests"] for row in launches if (row["case"], row["run"]) == (name, 0))
        if issued != int(written):
            print(f"{name}: {issued} loads were issued, against {written} through its buffers as written")
    return sorted(launches, key=lambda row: (row["case"], row["launch"], row["run"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the table to write, such as a100.csv")
    parser.add_argument("--only", default="", help="regular expression on the lines of cases.csv")
    parser.add_argument("--runs", type=int, default=2, help="0 only compiles")
    parser.add_argument("--arch", default="sm_90", help="for nvcc")
    args = parser.parse_args()
    table = csv.DictReader((HERE.parent / "cases.csv").read_text().splitlines())
    cases = [case for case in table if re.search(args.only, ",".join(case.values()))]
    if not cases:
        sys.exit(f"no case matches {args.only!r}")
    with tempfile.TemporaryDirectory() as work:
        launches = measure(Path(work), cases, f"-arch={args.arch}", args.runs)
    if launches:
        with args.out.open("w") as file:
            writer = csv.DictWriter(file, launches[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(launches)


if __name__ == "__main__":
    main()
