package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"testing"
	"time"
)

const kubeconfigFormat = `apiVersion: v1
kind: Config
clusters:
- name: lab
  cluster:
    server: %s
    certificate-authority-data: %s
users:
- name: lab
  user: %s
contexts:
- name: lab
  context: {cluster: lab, user: lab}
current-context: lab
`

// KubeconfigFor writes a kubeconfig for the control plane and returns its
// path. The user is given as one line of YAML, such as `{token: abc}`.
func (c *ControlPlane) KubeconfigFor(tb testing.TB, user string) string {
	tb.Helper()
	ca := base64.StdEncoding.EncodeToString([]byte(ReadFile(tb, c.CAFile)))
	return WriteFile(tb, filepath.Join(tb.TempDir(), "kubeconfig"), fmt.Sprintf(kubeconfigFormat, c.Server, ca, user))
}

// writeCredentials makes one self-signed certificate, which is the server's and
// the CA's. Its key also signs service account tokens.
func (c *ControlPlane) writeCredentials(tb testing.TB) (keyFile, tokenFile string) {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(tb, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "lab"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	Check(tb, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	Check(tb, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER})
	c.CAFile = WriteFile(tb, filepath.Join(c.dir, "tls.crt"), string(certPEM))
	keyFile = WriteFile(tb, filepath.Join(c.dir, "tls.key"), string(keyPEM))

	c.Token = rand.Text()
	limited := rand.Text()
	tokenFile = WriteFile(tb, filepath.Join(c.dir, "tokens.csv"),
		fmt.Sprintf("%s,admin,admin,system:masters\n%s,%s,%[3]s\n", c.Token, limited, LimitedUser))
	c.Kubeconfig = c.KubeconfigFor(tb, fmt.Sprintf("{token: %q}", c.Token))
	c.LimitedKubeconfig = c.KubeconfigFor(tb, fmt.Sprintf("{token: %q}", limited))

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	c.Client = &http.Client{Transport: bearer{token: c.Token, Transport: &http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2: true,
	}}}
	return keyFile, tokenFile
}

type bearer struct {
	*http.Transport
	token string
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.token)
	return b.Transport.RoundTrip(request)
}
