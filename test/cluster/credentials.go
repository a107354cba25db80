package cluster

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Nothing renews a token, so it has to outlast a soak run or a demo that is left up.
const tokenLifetime = 7 * 24 * time.Hour

// ServiceAccountConfig returns a client configuration and the path of a kubeconfig,
// both holding a new token of an existing ServiceAccount.
func (c *Cluster) ServiceAccountConfig(namespace, name string) (*rest.Config, string, error) {
	core, err := corev1client.NewForConfig(c.Admin)
	if err != nil {
		return nil, "", err
	}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	token, err := core.ServiceAccounts(namespace).CreateToken(context.Background(), name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, "", fmt.Errorf("get a token for ServiceAccount %s/%s: %w", namespace, name, err)
	}

	config := rest.AnonymousClientConfig(c.Admin)
	config.BearerToken = token.Status.Token
	kubeconfig, err := c.writeKubeconfig(name, config)
	if err != nil {
		return nil, "", err
	}
	return config, kubeconfig, nil
}

func (c *Cluster) writeKubeconfig(user string, config *rest.Config) (string, error) {
	const name = "hashboard-test"
	dir, err := c.TempDir(user)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: config.Host, CertificateAuthorityData: config.CAData},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			user: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken},
		},
		Contexts: map[string]*clientcmdapi.Context{
			name: {Cluster: name, AuthInfo: user, Namespace: metav1.NamespaceDefault},
		},
		CurrentContext: name,
	}, path)
}
