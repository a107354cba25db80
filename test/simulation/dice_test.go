package simulation

import (
	"slices"
	"time"

	"pgregory.net/rapid"
)

// Each action takes one step, or does nothing if it finds nothing to act on.
var actions = slices.Concat(
	weight(12, (*run).applyGeneration),
	weight(7, (*run).revert),
	weight(4, (*run).prune),

	weight(6, (*run).createDashboard),
	weight(3, (*run).deleteDashboard),
	weight(3, (*run).renameDashboard),
	weight(4, (*run).changeUID),
	weight(6, (*run).changeFolder),
	weight(5, (*run).changeSelector),
	weight(6, (*run).applyFolder),
	weight(2, (*run).deleteFolder),

	weight(9, (*run).createPart),
	weight(18, (*run).editPart),
	weight(4, (*run).renamePart),
	weight(4, (*run).deletePart),
	weight(3, (*run).rotateSecret),

	weight(9, (*run).editPartInBrowser),
	weight(4, (*run).deletePartInBrowser),
	weight(4, (*run).createOwnPart),
	weight(4, (*run).editInBrowser),
	weight(3, (*run).moveInBrowser),
	weight(3, (*run).deleteInBrowser),
	weight(2, (*run).renameFolderInBrowser),
	weight(2, (*run).deleteFolderInBrowser),
	weight(6, (*run).saveOwnDashboard),
	weight(3, (*run).createOwnFolder),

	weight(3, (*run).wipe),
	weight(15, (*run).disturbRequests),
	weight(2, (*run).failDatabase),
	weight(3, (*run).heal),
	weight(4, (*run).restartOperator),
	weight(1, (*run).stopOperator),
)

// pauses mostly leave the operator in the middle of the step before.
var pauses = []time.Duration{0, 0, 0, 2 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond, 80 * time.Millisecond, 300 * time.Millisecond}

func weight[Step any](n int, step Step) []Step { return slices.Repeat([]Step{step}, n) }

// dice are the random choices of one turn. Each turn has its own, so one that
// timing sends another way doesn't shift all that follow.
type dice struct{ bits []bool }

const bitsPerChoice, choicesPerTurn = 16, 16

// Bits, because rapid's integers favour small values and would undo the weights.
var turns = rapid.SliceOfN(rapid.Bool(), bitsPerChoice*choicesPerTurn, bitsPerChoice*choicesPerTurn)

func roll(seed, turn int) *dice { return &dice{turns.Example(seed<<20 | turn)} }

func (d *dice) below(limit int) int {
	n := 0
	for _, bit := range d.bits[:bitsPerChoice] {
		if n *= 2; bit {
			n++
		}
	}
	d.bits = d.bits[bitsPerChoice:]
	return n % limit
}

func (d *dice) oneIn(n int) bool { return d.below(n) == 0 }

// pick returns the zero value if there is nothing to pick from.
func pick[T any](d *dice, from []T) (picked T) {
	if i := d.below(max(len(from), 1)); i < len(from) {
		picked = from[i]
	}
	return picked
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
