"""An import-linter contract that holds for every subject, so that a new one needs no contract of its own."""

from importlinter import Contract, ContractCheck, output


class PrivateStores(Contract):
    """Only a subject's own modules import its store, and only its store imports its tables."""

    def check(self, graph, verbose):
        trespasses = []
        for subject in graph.find_children("tools"):
            name = subject.removeprefix("tools.")
            for private in (f"{subject}.store", f"memory.store.tables.subjects.{name}"):
                if private in graph.modules:
                    importers = graph.find_modules_that_directly_import(private)
                    trespasses += [f"{each} -> {private}" for each in importers if not each.startswith(f"{subject}.")]
        return ContractCheck(kept=not trespasses, metadata={"trespasses": sorted(trespasses)})

    def render_broken_contract(self, check):
        for trespass in check.metadata["trespasses"]:
            output.print_error(trespass)
