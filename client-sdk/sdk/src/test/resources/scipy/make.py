"""Writes this directory's files with SciPy, which the tests then need not install. ArchivesTest has the same matrix."""

import numpy
import scipy.io
import scipy.sparse

dense = numpy.array([[1, 0, 2, 0, 0, 0], [0, 3, 0, 0, 0, 4], [5, 0, 0, 0, 6, 0], [0, 0, 0, 7, 0, 0]])
for form, kind in [("coo", "f8"), ("csr", "f4"), ("csc", "i2"), ("dia", "u8")]:
    scipy.sparse.save_npz(form, scipy.sparse.coo_array(dense.astype(kind)).asformat(form))
scipy.sparse.save_npz("bsr", scipy.sparse.bsr_matrix(dense, blocksize=(2, 3)), compressed=False)
scipy.io.mmwrite("unsigned.mtx", scipy.sparse.coo_array(dense.astype("u8")))
numpy.savez_compressed("dense", x=dense.astype("f4"), y=numpy.asfortranarray(dense))
