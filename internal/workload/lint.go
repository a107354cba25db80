package workload

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// LintPVC reports a PVC in rendered manifests that kustomize renamed without updating existingClaim. If no PVC
// has a similar name it returns nil, because the PVC may be created elsewhere.
func LintPVC(g *api.Grafana, pvcs []metav1.ObjectMeta) error {
	wanted := MountedPVC(g)
	if wanted == "" || GeneratesPVC(g) {
		return nil
	}
	var mismatch error
	for _, pvc := range pvcs {
		oneHasNamespace := (pvc.Namespace == "") != (g.Namespace == "")
		switch {
		case pvc.Namespace != g.Namespace && !oneHasNamespace, !strings.Contains(pvc.Name, wanted):
		case pvc.Name == wanted:
			return nil
		case oneHasNamespace:
			mismatch = fmt.Errorf("existingClaim is %s but the claim is %s: kustomize skips the rewrite when only one of the two manifests has a namespace; "+
				"give it to both or neither", wanted, pvc.Name)
		case mismatch == nil:
			mismatch = fmt.Errorf("existingClaim is %s but the claim is %s: kustomize needs a nameReference for spec/persistentVolumeClaim/existingClaim, "+
				"and a namespace on both manifests or neither", wanted, pvc.Name)
		}
	}
	return mismatch
}
