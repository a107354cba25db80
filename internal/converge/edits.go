package converge

import (
	"context"
	"fmt"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

const (
	wasEdited = "was edited"
	// staysSo ends the message about drift that is reported.
	staysSo = "; it stays so until the source changes"
	// maxNameInEdit keeps a long title from filling a condition's message.
	maxNameInEdit = 60
)

// describeDrift returns a sentence about the object. For an edit it has who made it and what they changed, as far as that is known.
func (s syncer) describeDrift(ctx context.Context, o observation, drift string) string {
	sentence := fmt.Sprintf("%s %s %s", o.noun, o.live.UID, drift)
	// An untouched dashboard has drifted only in its library panels.
	if drift != wasEdited || o.live.Untouched {
		return sentence
	}
	clean := func(name string) string { return fault.OneLine(fault.Clip(name, maxNameInEdit)) }
	if o.live.SavedBy != "" {
		sentence += " by " + clean(o.live.SavedBy)
	}
	// Even the name of a panel may come from a Secret, and more people can read a status.
	if s.FromSecret {
		return sentence
	}
	model, _ := s.Model(ctx) // the comparison has just loaded it
	describer, ok := model.(adapter.EditDescriber)
	if !ok {
		// After a restart a download's content may be gone, and the status then keeps what it knew.
		if s.Record.Reason == api.ReasonDrifted && strings.HasPrefix(s.Record.Message, sentence+" (") {
			return strings.TrimSuffix(s.Record.Message, staysSo)
		}
		return sentence
	}
	parts := describer.EditedParts(ctx, s.session, o.live)
	if len(parts) == 0 {
		return sentence
	}
	for i, part := range parts {
		parts[i] = clean(part)
	}
	return sentence + " (" + fault.List(parts) + ")"
}
