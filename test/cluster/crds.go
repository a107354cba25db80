package cluster

import (
	"context"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// waitForCRDs waits until discovery lists every CRD, which is what clients need
// and comes a little later than the Established condition.
func (c *Cluster) waitForCRDs() error {
	client, err := apiextensions.NewForConfig(c.Admin)
	if err != nil {
		return err
	}
	list, err := client.ApiextensionsV1().CustomResourceDefinitions().List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("list the CRDs: %w", err)
	}
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(list.Items))
	for i := range list.Items {
		crds[i] = &list.Items[i]
	}
	err = envtest.WaitForCRDs(c.Admin, crds, envtest.CRDInstallOptions{MaxTime: startTimeout, PollInterval: 50 * time.Millisecond})
	if err != nil {
		return fmt.Errorf("wait for the CRDs: %w", err)
	}
	return nil
}
