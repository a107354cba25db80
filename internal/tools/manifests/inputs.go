package manifests

import (
	"context"

	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/source"
)

// Evaluate returns the output of a rendered resource whose content is a program.
func (c *Cluster) Evaluate(ctx context.Context, r *Resource) (source.Content, error) {
	return desired.Reader{Sources: c.sources, Downloader: c.options.Downloader}.Evaluate(ctx, r.Declaration, r.Inputs)
}

// ReadInput returns one of a rendered resource's Inputs, and its ConfigMap or Secret if it has one.
func (c *Cluster) ReadInput(ctx context.Context, r *Resource, input desired.Input) (_ source.Content, from *Manifest, _ error) {
	if input.Object != nil {
		from = c.sourceByUID[input.Object.UID]
	}
	content, err := desired.Reader{Sources: c.sources, Downloader: c.options.Downloader}.Read(ctx, r.Declaration, input)
	return content, from, err
}
