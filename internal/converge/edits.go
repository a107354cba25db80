package converge

import (
	"context"
	"strings"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

// maxNameInEdit keeps a long title from filling a condition's message.
const maxNameInEdit = 60

// detailsOfEdit continues "was edited" with who did it and what they changed, as far as that is known.
func (s syncer) detailsOfEdit(ctx context.Context, live *adapter.Live) (details string) {
	model, err := s.Model(ctx)
	describer, ok := model.(adapter.EditDescriber)
	if err != nil || !ok {
		return ""
	}
	edit := describer.DescribeEdit(ctx, s.session, live)
	if edit.By != "" {
		details = " by " + fault.OneLine(fault.Clip(edit.By, maxNameInEdit))
	}
	// Even the name of a panel may come from a Secret, and more people can read a status.
	if len(edit.Parts) == 0 || s.FromSecret {
		return details
	}
	for i, part := range edit.Parts {
		edit.Parts[i] = strings.TrimSpace(fault.OneLine(fault.Clip(part, maxNameInEdit)))
	}
	return details + " (" + fault.List(edit.Parts) + ")"
}
