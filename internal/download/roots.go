package download

import (
	"crypto/x509"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// roots returns the authorities to trust, or nil for the system's alone.
func (o Options) roots() (*x509.CertPool, error) {
	if o.CAFile == "" {
		return o.RootCAs, nil
	}
	content, err := os.ReadFile(o.CAFile)
	if err == nil {
		// A byte order mark would hide the first certificate.
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return nil, fmt.Errorf("--download-ca-file: %w", err)
	}

	var pool *x509.CertPool
	if o.RootCAs != nil {
		pool = o.RootCAs.Clone()
	} else if pool, err = x509.SystemCertPool(); err != nil {
		return nil, fmt.Errorf("reading the system's certificate authorities: %w", err)
	}
	if !pool.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("--download-ca-file: %s holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----; "+
			"convert a binary one with: openssl x509 -inform der", o.CAFile)
	}
	return pool, nil
}
