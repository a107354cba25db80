package chart

import (
	"fmt"
	"path"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"hashboard.dev/hashboard/internal/cli"
)

const certificate = "# ours\r\n-----BEGIN CERTIFICATE-----\r\nMIIB\r\n-----END CERTIFICATE-----\r\n"

func TestTheDownloadCAIsMountedWhereTheFlagSays(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	items := func(key string) []corev1.KeyToPath { return []corev1.KeyToPath{{Key: key, Path: "ca.crt"}} }
	configMap := func(name, key string) corev1.VolumeSource {
		return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Items: items(key)}}
	}
	for values, want := range map[string]corev1.VolumeSource{
		"{configMap: '123', key: trust.pem}":  configMap("123", "trust.pem"),
		"{secret: corp}":                      {Secret: &corev1.SecretVolumeSource{SecretName: "corp", Items: items("ca.crt")}},
		fmt.Sprintf("{pem: %q}", certificate): configMap("hashboard-download-ca", "ca.crt"),
	} {
		pod := render(t, "shop", "downloadCA: "+values).deployment(t, "shop").Template.Spec
		mount := pod.Containers[0].VolumeMounts[0]
		g.Expect(pod.Volumes).To(Equal([]corev1.Volume{{Name: mount.Name, VolumeSource: want}}), values)

		run, rest, err := cli.New(nil).Find(pod.Containers[0].Args)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(run.ParseFlags(rest)).To(Succeed())
		g.Expect(run.Flags().GetString("download-ca-file")).To(Equal(path.Join(mount.MountPath, "ca.crt")))
	}
}

func TestAnInlineDownloadCAIsStoredAndRollsThePod(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	with := func(pem string) objects {
		return render(t, system, fmt.Sprintf("{podAnnotations: {a: b}, downloadCA: {pem: %q}}", pem))
	}
	one, two := with(certificate), with(certificate+certificate)
	g.Expect(one["ConfigMap/"+system+"/hashboard-download-ca"].Object["data"]).To(Equal(map[string]any{"ca.crt": certificate}))
	g.Expect(one.deployment(t, system).Template.Annotations).To(And(HaveKeyWithValue("a", "b"), Not(Equal(two.deployment(t, system).Template.Annotations))))
}

func TestMistakesInTheDownloadCAAreRefused(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	for values, want := range map[string]string{"{configMap: a, secret: b}": "set only one of", "{pem: ca.crt}": "BEGIN CERTIFICATE"} {
		_, err := template(t, system, "downloadCA: "+values)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
	// The values of an earlier release have no such key.
	g.Expect(render(t, system, "downloadCA: null").deployment(t, system).Template.Spec.Volumes).To(BeEmpty())
}
