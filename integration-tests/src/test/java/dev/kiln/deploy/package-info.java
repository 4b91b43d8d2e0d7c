/** Tests of what an operator deploys: the bundle, the images and the manifests. */
package dev.kiln.deploy;
