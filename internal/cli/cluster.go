package cli

import (
	"errors"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// findCluster finds the cluster as kubectl does. The namespace is the context's, or the pod's.
func findCluster(rules *clientcmd.ClientConfigLoadingRules, overrides *clientcmd.ConfigOverrides) (_ *rest.Config, namespace string, _ error) {
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured: set --kubeconfig or KUBECONFIG")
	} else if err != nil {
		return nil, "", err
	}
	config.QPS = -1 // no limit in the client, as the API server's priority and fairness applies
	namespace, _, err = kubeconfig.Namespace()
	return config, namespace, err
}
