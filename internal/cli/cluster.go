package cli

import (
	"errors"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeconfigFlags are kubectl's flags for choosing a cluster and a namespace.
type kubeconfigFlags struct {
	path      string
	overrides clientcmd.ConfigOverrides
}

func (k *kubeconfigFlags) add(command *cobra.Command, namespaceHelp string) {
	flags := command.Flags()
	flags.StringVar(&k.path, "kubeconfig", "", "the kubeconfig file (default: KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&k.overrides.CurrentContext, "context", "", "the kubeconfig context (default: the current one)")
	flags.StringVarP(&k.overrides.Context.Namespace, "namespace", "n", "", namespaceHelp+" (default: the context's)")
}

func (k *kubeconfigFlags) find() (_ *rest.Config, namespace string, _ error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.path
	return findCluster(rules, &k.overrides)
}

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
