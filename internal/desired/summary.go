package desired

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/source"
)

// Summary is what a resource's status shows once Grafana has the content of some inputs.
type Summary struct {
	// UID, Digest and Seal are as in status.instances. They are empty for a download, whose file is not fetched.
	UID, Digest, Seal string
	// AddressHash and InputsHash are as in status.download, and are set only for a download.
	AddressHash, InputsHash string
}

// Summarize renders the inputs of a resource that is in the cluster. It downloads nothing, so picks need not have the credentials.
func (r Reader) Summarize(ctx context.Context, resource api.Resource, d adapter.Declaration, picks []source.Pick) (Summary, error) {
	in, address := InputsOf(resource.GetNamespace(), d, picks)
	if d.Download != nil {
		request, err := r.DownloadRequest(ctx, d, address)
		if err != nil {
			return Summary{}, err
		}
		x := &load{Loader: &Loader{Reader: r}, Request: Request{Resource: resource, Declaration: d}, state: &State{}}
		hash, err := x.hashSettings(ctx, in)
		return Summary{AddressHash: request.AddressHash(), InputsHash: hash}, err
	}
	model, _, err := r.Render(ctx, d, in)
	if err != nil {
		return Summary{}, err
	}
	return Summary{UID: model.UID(), Digest: model.Digest(), Seal: sealOf(model)}, nil
}
