package conversion

import (
	"cmp"
	"regexp"
	"strings"
)

// nameV4 is the name of every converted v4 Grafana. v4 named its objects grafana-*, whatever the resource was
// called, so this name keeps them.
const nameV4 = "grafana"

var oldImage = regexp.MustCompile(`:v?[0-9]\.[0-9][^/]*$`)

// movesV4 maps the v4 fields that only need moving to their new paths.
var movesV4 = map[string]string{
	"config":                          "config",
	"baseImage":                       "version",
	"dashboardNamespaceSelector":      "allowedNamespaces",
	"client.timeout":                  "client.timeout",
	"containers":                      podPath + ".containers",
	"deployment.replicas":             "deployment.spec.replicas",
	"deployment.strategy":             "deployment.spec.strategy",
	"deployment.extraVolumes":         podPath + ".volumes",
	"service.labels":                  "service.metadata.labels",
	"service.annotations":             "service.metadata.annotations",
	"service.type":                    "service.spec.type",
	"service.ports":                   "service.spec.ports",
	"service.clusterIP":               "service.spec.clusterIP",
	"serviceAccount.labels":           "serviceAccount.metadata.labels",
	"serviceAccount.annotations":      "serviceAccount.metadata.annotations",
	"serviceAccount.imagePullSecrets": "serviceAccount.imagePullSecrets",
	"dataStorage.labels":              "persistentVolumeClaim.metadata.labels",
	"dataStorage.annotations":         "persistentVolumeClaim.metadata.annotations",
	"dataStorage.accessModes":         "persistentVolumeClaim.spec.accessModes",
	"dataStorage.size":                "persistentVolumeClaim.spec.resources.requests.storage",
	"dataStorage.class":               "persistentVolumeClaim.spec.storageClassName",
	"dataStorage.volumeName":          "persistentVolumeClaim.spec.volumeName",
}

func (c *converter) grafanaV4() error {
	old := c.spec
	c.spec = tree{"allowedNamespaces": tree{}}
	c.object["spec"] = c.spec

	set(c.object, "metadata.name", nameV4)
	if child(c.object, "metadata.labels") == nil {
		set(c.object, "metadata.labels", tree{})
	}
	child(c.object, "metadata.labels")[instanceLabel] = c.from.name()
	delete(old, "dashboardLabelSelector") // see selectV4
	if c.from.name() != nameV4 {
		c.note("it is now named %s, so that its claim, admin Secret and Service keep their names", nameV4)
	}
	if old["dashboardNamespaceSelector"] == nil {
		c.note("spec.allowedNamespaces: {} admits every namespace; narrow it to those that the old operator watched")
	}
	if old["serviceAccount"] != nil {
		c.note("its ServiceAccount is now grafana-sa, not grafana-serviceaccount; update what refers to it")
	}

	for from, to := range movesV4 {
		set(c.spec, to, take(old, from))
	}
	c.podV4(old)
	c.ingressV4(old)
	ownLogin := take(old, "deployment.skipCreateAdminAccount") == true
	if !ownLogin {
		c.dropOverriddenLogin()
	}
	c.managed(ownLogin)
	c.reportRest(old, "spec")
	if image := text(c.spec, "version"); oldImage.MatchString(image) {
		c.note("Hashboard needs Grafana 10 or later; upgrade %s first", image)
	}
	return nil
}

func (c *converter) podV4(old tree) {
	for _, key := range []string{"labels", "annotations"} {
		value := take(old, "deployment."+key)
		set(c.spec, "deployment.metadata."+key, value)
		set(c.spec, "deployment.spec.template.metadata."+key, value)
	}
	for _, key := range []string{
		"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "securityContext",
		"terminationGracePeriodSeconds", "priorityClassName", "hostNetwork",
	} {
		set(c.spec, podPath+"."+key, take(old, "deployment."+key))
	}

	grafana := tree{"name": "grafana"}
	for from, to := range map[string]string{
		"resources": "resources", "deployment.containerSecurityContext": "securityContext",
		"deployment.env": "env", "deployment.envFrom": "envFrom", "deployment.extraVolumeMounts": "volumeMounts",
	} {
		set(grafana, to, take(old, from))
	}
	if take(old, "deployment.httpProxy.enabled") == true {
		for _, variable := range [][2]string{{"url", "HTTP_PROXY"}, {"secureUrl", "HTTPS_PROXY"}, {"noProxy", "NO_PROXY"}} {
			if value := take(old, "deployment.httpProxy."+variable[0]); !blank(value) {
				add(grafana, "env", tree{"name": variable[1], "value": value})
			}
		}
	}
	for _, mounted := range []struct{ field, kind, nameKey string }{{"secrets", "secret", "secretName"}, {"configMaps", "configMap", "name"}} {
		for _, item := range list(old, mounted.field) {
			name, isName := item.(string)
			if !isName {
				continue
			}
			delete(old, mounted.field)
			volume := strings.ToLower(mounted.kind) + "-" + name
			add(c.spec, podPath+".volumes", tree{"name": volume, mounted.kind: tree{mounted.nameKey: name}})
			for _, container := range append(children(c.spec, podPath+".containers"), grafana) {
				add(container, "volumeMounts", tree{"name": volume, "mountPath": "/etc/grafana-" + strings.ToLower(mounted.field) + "/" + name})
			}
		}
	}
	if len(grafana) > 1 {
		add(c.spec, podPath+".containers", grafana)
	}
}

func (c *converter) ingressV4(old tree) {
	if take(old, "ingress.enabled") != true {
		return
	}
	host, rule, path := take(old, "ingress.hostname"), tree{}, tree{"path": cmp.Or(text(old, "ingress.path"), "/")}
	take(old, "ingress.path")
	set(path, "pathType", take(old, "ingress.pathType"))
	if port := take(old, "ingress.targetPort"); !blank(port) {
		path["backend"] = tree{"service": tree{"name": nameV4 + "-service", "port": tree{"name": port}}}
	}
	set(rule, "host", host)
	add(rule, "http.paths", path)
	add(c.spec, "ingress.spec.rules", rule)
	set(c.spec, "ingress.spec.ingressClassName", take(old, "ingress.ingressClassName"))
	set(c.spec, "ingress.metadata.labels", take(old, "ingress.labels"))
	set(c.spec, "ingress.metadata.annotations", take(old, "ingress.annotations"))
	if take(old, "ingress.tlsEnabled") == true {
		tls := tree{}
		set(tls, "secretName", take(old, "ingress.tlsSecretName"))
		if !blank(host) {
			add(tls, "hosts", host)
		}
		add(c.spec, "ingress.spec.tls", tls)
	}
}
