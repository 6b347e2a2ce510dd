name: Publish the page
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
concurrency: pages
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Fetch Pyodide's full distribution, for SciPy
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          npm install --prefix web --ignore-scripts --no-package-lock
          version=$(node -p 'require("./web/node_modules/pyodide/package.json").version')
          gh release download "$version" --repo pyodide/pyodide --pattern "pyodide-$version.tar.bz2" --output - |
            tar -xj -C "$RUNNER_TEMP"
      - run: python web/build.py site --pyodide "$RUNNER_TEMP/pyodide"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
