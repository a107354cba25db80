package preview

import (
	"context"
	"crypto/sha256"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// NeedsCredentials reports that a resource's content or a library of it is downloaded with credentials from a Secret.
func NeedsCredentials(r *manifests.Resource) bool {
	return r.Download != nil && len(r.Download.Secrets) > 0 || len(r.Jsonnet.PullSecrets()) > 0
}

// whyUnread says why a resource without errors has no Model.
func whyUnread(r *manifests.Resource) string {
	if NeedsCredentials(r) && r.Lacks == "" {
		return "its download needs a Secret that isn't among the manifests, or that --base keeps from being sent"
	}
	return r.WhySkipped()
}

// positionOf returns the file that kustomize took a resource's content from, or else where its manifest is.
func positionOf(ctx context.Context, cluster *manifests.Cluster, r *manifests.Resource) manifests.Position {
	if r.Manifest == nil {
		return manifests.Position{File: r.Label}
	}
	if r.Source == nil || r.MadeFromSecret() {
		return r.Manifest.Position
	}
	pick, err := cluster.Sources().Resolve(ctx, *r.Source, api.Choice{})
	for _, m := range cluster.Manifests {
		if err != nil || len(m.KeyFiles) == 0 || m.String() != pick.Winner.UID {
			continue
		}
		for key, file := range m.KeyFiles {
			if key == r.Source.Key || r.Source.Key == "" && len(m.KeyFiles) == 1 {
				return manifests.Position{File: file}
			}
		}
	}
	return r.Manifest.Position
}

// hashSecretValues returns a hash of the values that a resource takes from Secrets, which its Model lacks. A value that
// is not among the manifests counts by its reference. The hash is only compared, and never shown.
func hashSecretValues(ctx context.Context, cluster *manifests.Cluster, r *manifests.Resource) string {
	hash := sha256.New()
	for _, ref := range r.Layers {
		if !r.LayersAreValues || ref.Kind != source.Secret {
			continue
		}
		value := []byte(ref.Name + "/" + ref.Key)
		if pick, err := cluster.Sources().Resolve(ctx, ref, api.Choice{}); err == nil {
			if content, err := cluster.Sources().Read(ctx, pick); err == nil {
				value = content.Bytes
			}
		}
		fmt.Fprintf(hash, "%q", value)
	}
	return string(hash.Sum(nil))
}
