package cli

import (
	"errors"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // for a KUBECONFIG that uses it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// findCluster looks where kubectl does. The namespace is the context's, or the pod's.
func findCluster(rules *clientcmd.ClientConfigLoadingRules, overrides *clientcmd.ConfigOverrides) (_ *rest.Config, namespace string, _ error) {
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured: set --kubeconfig or KUBECONFIG")
	} else if err != nil {
		return nil, "", err
	}
	config.QPS = -1 // the API server's own fairness sets the pace
	namespace, _, err = kubeconfig.Namespace()
	return config, namespace, err
}
