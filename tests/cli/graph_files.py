"""The same small graphs, written in each of the layouts."""

import random
from pathlib import Path

from helpers import write, write_jsonl, write_table


def make_graphs(count=40):
    """Paths and rings of three node types; the label tells which. The first ones are awkward."""
    rng = random.Random(0)
    graphs = []
    for g in range(count):
        n = 1 if g == 0 else rng.randint(4, 8)
        edges = [[i, i + 1] for i in range(n - 1)] + [[n - 1, 0]] * (g % 2)
        edges = {2: [*edges, [1, 1]], 4: edges + edges[:1], 6: edges[2:]}.get(g, edges)
        graphs.append(
            {
                "edges": edges,
                "node_types": [rng.randrange(3) for _ in range(n)],
                "edge_types": [rng.randrange(2) for _ in edges],
                "label": g % 2,
            }
        )
    return graphs


def write_rows(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    lines = [", ".join(map(str, row)) if isinstance(row, list) else str(row) for row in rows]
    write(path, "".join(line + "\n" for line in lines))


def joined(graphs, key):
    return [value for graph in graphs for value in graph[key]]


def write_tu(folder, graphs):
    indicator, edges = [], []
    for number, graph in enumerate(graphs, 1):
        edges += [[end + len(indicator) + 1 for end in edge] for edge in graph["edges"]]
        indicator += [number] * len(graph["node_types"])
    write_rows(f"{folder}/X_graph_indicator.txt", indicator)
    write_rows(f"{folder}/X_A.txt", edges)
    write_rows(f"{folder}/X_node_labels.txt", joined(graphs, "node_types"))
    write_rows(f"{folder}/X_edge_labels.txt", joined(graphs, "edge_types"))
    write_rows(f"{folder}/X_graph_labels.txt", [graph["label"] for graph in graphs])
    return folder


def write_ogb(folder, graphs):
    write_rows(f"{folder}/raw/num-node-list.csv", [len(g["node_types"]) for g in graphs])
    write_rows(f"{folder}/raw/num-edge-list.csv", [len(g["edges"]) for g in graphs])
    write_rows(f"{folder}/raw/edge.csv", joined(graphs, "edges"))
    write_rows(f"{folder}/raw/node-feat.csv", joined(graphs, "node_types"))
    write_rows(f"{folder}/raw/edge-feat.csv", joined(graphs, "edge_types"))
    write_rows(f"{folder}/raw/graph-label.csv", [graph["label"] for graph in graphs])
    numbers = list(range(len(graphs)))
    for name, part in {
        "train": numbers[:-12],
        "valid": numbers[-12:-4],
        "test": numbers[-4:],
    }.items():
        write_rows(f"{folder}/split/mine/{name}.csv", part)
    return folder


def write_json(name, graphs):
    return write_jsonl(f"{name}.jsonl", graphs)


def community_tables(n=60):
    """Two communities. Most nodes have their community's colour."""
    rng = random.Random(1)
    nodes = [["id", "colour", "weight", "label"]]
    edges = [["source", "target"]]
    for i in range(n):
        colour = ["red", "blue"][(i + (i % 7 == 0)) % 2]
        nodes.append([f"n{i}", colour, round(rng.random(), 2), ["left", "right"][i % 2]])
        edges += [[f"n{i}", f"n{rng.randrange(i % 2, n, 2)}"] for _ in range(3)]
    return nodes, edges


def write_tables(folder, nodes, edges):
    Path(folder).mkdir(exist_ok=True)
    write_table(f"{folder}/nodes.csv", nodes)
    write_table(f"{folder}/edges.csv", edges)
    return folder
