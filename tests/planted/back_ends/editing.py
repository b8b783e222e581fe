"""What the faulty back ends beside this file share. With XF_MENDED set, each leaves its graph as it is."""

import os


def edited(owner, stems, edit):
    """Applies `edit` to each call of these ops in an exported program or its module."""
    for node in list(owner.graph.nodes) if not os.environ.get("XF_MENDED") else ():
        if node.op == "call_function" and node.target.__name__.partition(".")[0] in stems:
            edit(node)
    getattr(owner, "graph_module", owner).recompile()
    return owner


def followed_by(function):
    """Returns an edit after which `function` gets the op's result and its first operand."""

    def edit(node):
        with node.graph.inserting_after(node):
            after = node.graph.call_function(function, (node, node.args[0]))
        node.replace_all_uses_with(after, lambda user: user is not after)

    return edit
