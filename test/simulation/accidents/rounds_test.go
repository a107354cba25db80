package accidents

// round is an accident with its repair, or a change that is meant. A checkpoint follows each.
type round struct {
	name string
	play func(*run)
}

var rounds = []round{
	{"most of a set's ConfigMaps are emptied", (*run).emptyConfigMaps},
	{"most of a set's ConfigMaps are pruned", (*run).pruneConfigMaps},
	{"a Grafana's label has a typo", (*run).mistypeLabel},
	{"every selector has a typo", (*run).mistypeSelectors},
	{"all of a set's ConfigMaps are pruned", (*run).pruneAllConfigMaps},
	{"every uid is dropped", (*run).dropUIDs},
	{"members are deleted by hand", (*run).deleteMembers},
	{"a backup is restored", (*run).restoreBackup},
	{"everything is pruned under removalGuard", (*run).pruneUnderGuard},
	{"resources are renamed, pruning first", (*run).rename},

	{"a few objects are removed on purpose", (*run).removeFew},
	{"most of a set is removed on purpose", (*run).removeMostOfSet},
	{"a Grafana is emptied on purpose", (*run).retireGrafana},
	{"everything is removed on purpose", func(r *run) { r.removeAll(false) }},
	{"everything is removed on purpose under removalGuard", func(r *run) { r.removeAll(true) }},
}

// roundsOf shares all rounds out among the seeds of a group.
func roundsOf(seed int) (own []round) {
	for i, round := range shuffled(newDice(seed/seedsPerGroup, -1), rounds) {
		if i%seedsPerGroup == seed%seedsPerGroup {
			own = append(own, round)
		}
	}
	return own
}
