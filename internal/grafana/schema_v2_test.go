package grafana

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

func TestOnlyGrafanas406MeansAV2Dashboard(t *testing.T) {
	g := NewWithT(t)
	fromGrafana := answeredWith(t, http.StatusNotAcceptable, `{"message":"dashboard api version not supported, use /apis/… instead"}`)
	g.Expect(fromGrafana.Dashboard(t.Context(), "a")).To(HaveField("V2Only", true))
	g.Expect(errorOf(answeredWith(t, http.StatusNotAcceptable, `Not Acceptable`).Dashboard(t.Context(), "a"))).To(MatchError(ContainSubstring("proxy")))
}

func TestTheBrowserSavesV2FromGrafana13OrWithItsToggle(t *testing.T) {
	g, twelve := NewWithT(t), start(t, standin.Options{Profile: standin.Grafana12})
	discover := func(server *standin.Server) (DashboardAPI, error) {
		return connect(t, Config{URL: server.URL(), Token: standin.Token}).DashboardAPI(t.Context())
	}
	g.Expect(discover(start(t, standin.Options{}))).To(HaveField("BrowserSavesV2", true))
	g.Expect(discover(twelve)).To(HaveField("BrowserSavesV2", false))
	twelve.Inject(standin.Fault{PathPrefix: "/api/frontend/settings", Status: http.StatusOK, Body: `{"buildInfo":{},"featureToggles":{"dashboardNewLayouts":true}}`})
	g.Expect(discover(twelve)).To(HaveField("BrowserSavesV2", true))
}
