// The package in a browser, and dist/warmline.js: defines <warmline-playground> and exports `simulate`.

import "./element.ts";
