def is_table(work, joint):
    return False


def write_table(work, joint):
    pass
