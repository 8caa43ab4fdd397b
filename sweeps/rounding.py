def tolerance(study, group, index):
    return 1e-6 * group.variables["error"].values[index] + 1e-13
