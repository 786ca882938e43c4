"""Label sheets, joined to specimens by name."""


def plan_join(batches, columns, options):
    raise NotImplementedError
