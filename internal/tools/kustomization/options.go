package kustomization

import (
	"fmt"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
)

// Option stands for a flag of `kustomize build`.
type Option func(*krusty.Options)

// LoadRestrictor is the value of the flag --load-restrictor. Its zero value is kustomize's default.
type LoadRestrictor struct{ none bool }

// Apply is an Option.
func (r LoadRestrictor) Apply(options *krusty.Options) {
	if r.none {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
}

func (*LoadRestrictor) Type() string { return "string" }

func (r *LoadRestrictor) String() string {
	if r.none {
		return types.LoadRestrictionsNone.String()
	}
	return types.LoadRestrictionsRootOnly.String()
}

func (r *LoadRestrictor) Set(value string) error {
	if r.none = value == types.LoadRestrictionsNone.String(); value != r.String() {
		return fmt.Errorf("it must be %s or %s", types.LoadRestrictionsRootOnly, types.LoadRestrictionsNone)
	}
	return nil
}
