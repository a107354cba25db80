package workload

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// LintClaim looks in rendered manifests for a claim that kustomize renamed while it left
// existingClaim as it was. It returns nil if no claim looks like that: it may be made elsewhere.
func LintClaim(g *api.Grafana, claims []metav1.ObjectMeta) error {
	wanted := MountedClaim(g)
	if wanted == "" || GeneratesClaim(g) {
		return nil
	}
	var finding error
	for _, claim := range claims {
		oneHasNamespace := (claim.Namespace == "") != (g.Namespace == "")
		switch {
		case claim.Namespace != g.Namespace && !oneHasNamespace, !strings.Contains(claim.Name, wanted):
		case claim.Name == wanted:
			return nil
		case oneHasNamespace:
			finding = fmt.Errorf("existingClaim is %s but the claim is %s: kustomize skips the rewrite when only one of the two manifests has a namespace; "+
				"give it to both or neither", wanted, claim.Name)
		case finding == nil:
			finding = fmt.Errorf("existingClaim is %s but the claim is %s: kustomize needs a nameReference for spec/persistentVolumeClaim/existingClaim, "+
				"and a namespace on both manifests or neither", wanted, claim.Name)
		}
	}
	return finding
}
