package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
)

// What examples/kustomize declares.
const (
	dashboardResource = "grafanadashboards.hashboard.dev/shop"
	dashboardUID      = "shop"
	dashboardFolder   = "Shop"
	selectedLabel     = "dashboard"
	secretName        = "grafana"
)

var appliedConfigMap = regexp.MustCompile(`(?m)^configmap/(\S+) `)

// example is a scratch copy of examples/kustomize, and its resources in the cluster.
type example struct {
	cluster *cluster.Cluster
	dir     string
}

// newExample replaces the placeholder URL before anything is applied, so the operator never sees it.
func newExample(c *cluster.Cluster, g grafana) (*example, error) {
	dir, err := c.TempDir("example")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(cluster.Root(), "examples", "kustomize"))); err != nil {
		return nil, err
	}
	e := &example{cluster: c, dir: dir}
	if err := e.pointAt(g); err != nil {
		return nil, fmt.Errorf("point the example at %s: %w", g.url, err)
	}
	return e, e.createSecret(g)
}

func (e *example) pointAt(g grafana) error {
	path := filepath.Join(e.dir, "grafana.yaml")
	manifest, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var instance v1beta1.Grafana
	if err := yaml.UnmarshalStrict(manifest, &instance); err != nil {
		return err
	}
	external := instance.Spec.External
	if external == nil {
		return errors.New("grafana.yaml has no spec.external")
	}
	external.URL = g.url
	if g.token == "" {
		secret := v1beta1.SecretRef{Name: secretName}
		external.APIKey = nil
		external.AdminUser = &v1beta1.SecretKeyRef{SecretRef: secret, Key: "user"}
		external.AdminPassword = &v1beta1.SecretKeyRef{SecretRef: secret, Key: "password"}
	}
	// The default owner ID, default/main, may be in use by a real cluster on the same Grafana.
	instance.Spec.OwnerID = "hashboard-demo"

	if manifest, err = yaml.Marshal(instance); err != nil {
		return err
	}
	return os.WriteFile(path, manifest, 0o600)
}

// createSecret passes the credentials on standard input, to keep them out of the process list.
func (e *example) createSecret(g grafana) error {
	data := map[string]string{"token": g.token}
	if g.token == "" {
		data = map[string]string{"user": g.user, "password": g.password}
	}
	manifest, err := json.Marshal(corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: secretName},
		StringData: data,
	})
	if err != nil {
		return err
	}
	_, err = e.cluster.Kubectl(string(manifest), "create", "-f", "-")
	return err
}

func (e *example) dashboardFile() string { return filepath.Join(e.dir, "shop.json") }

// apply writes shop.json and applies the folder. It returns the hashed name and kubectl's output.
func (e *example) apply(content []byte) (configMap, output string, err error) {
	if err := os.WriteFile(e.dashboardFile(), content, 0o600); err != nil {
		return "", "", err
	}
	if output, err = e.cluster.Kubectl("", "apply", "-k", e.dir); err != nil {
		return "", "", err
	}
	match := appliedConfigMap.FindStringSubmatch(output)
	if match == nil {
		return "", "", fmt.Errorf("kubectl applied no ConfigMap:\n%s", output)
	}
	return match[1], output, nil
}

// checkReady returns an error unless the GrafanaDashboard is Ready and uses the given ConfigMap.
func (e *example) checkReady(configMap string) error {
	dashboard, err := get[v1beta1.GrafanaDashboard](e.cluster, dashboardResource)
	if err != nil {
		return err
	}
	switch ready, source := meta.FindStatusCondition(dashboard.Status.Conditions, "Ready"), dashboard.Status.Source; {
	case ready == nil:
		return errors.New("the GrafanaDashboard has no Ready condition")
	case ready.Status != metav1.ConditionTrue:
		return fmt.Errorf("the GrafanaDashboard is not Ready: %s: %s", ready.Reason, ready.Message)
	case source == nil:
		return errors.New("the GrafanaDashboard names no source")
	case source.Name != configMap:
		return fmt.Errorf("the GrafanaDashboard uses %s, not %s", source.Name, configMap)
	}
	return nil
}

// generations returns the names of the example's ConfigMaps, split by whether they have the selector's label.
func (e *example) generations() (labelled, unlabelled []string, err error) {
	list, err := get[metav1.PartialObjectMetadataList](e.cluster, "configmaps")
	if err != nil {
		return nil, nil, err
	}
	for _, configMap := range list.Items {
		switch {
		case metav1.HasLabel(configMap.ObjectMeta, selectedLabel):
			labelled = append(labelled, configMap.Name)
		case strings.HasPrefix(configMap.Name, "shop-"):
			unlabelled = append(unlabelled, configMap.Name)
		}
	}
	return labelled, unlabelled, nil
}

func get[T any](c *cluster.Cluster, resource string) (T, error) {
	var object T
	output, err := c.Kubectl("", "get", resource, "--output=json")
	if err == nil {
		err = json.Unmarshal([]byte(output), &object)
	}
	return object, err
}
