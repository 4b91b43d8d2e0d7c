// @ts-check
// The examples' titles and inputs. The build copies their text from examples/programs.

/** @type {Record<string, {title: string, inputs: string[]}>} */
export const EXAMPLES = {
  saxpy: {title: 'saxpy: your own kernel', inputs: ['2', '[1, 2, 3, 4]', '[10, 20, 30, 40]']},
  thread_ids: {title: 'Thread ids', inputs: ['zeros:4']},
  parallel_exp: {title: 'A parallel loop', inputs: ['[[0, 1, 2], [-1, -2, 0.5]]', 'zeros:2x3']},
  parallel_sum: {title: 'A parallel sum', inputs: ['range:1000']},
  mandelbrot: {title: 'The Mandelbrot set', inputs: ['32', 'zeros:240x320']},
  softmax: {title: 'Softmax on tensors', inputs: ['[[1, 2, 3, 4], [4, 4, 0, 0], [0, 0, 0, 0]]']},
  matrix_multiply: {title: 'Small matrix products', inputs: ['range:2x6', 'ones:2x12', 'zeros:2x8']},
  transpose: {title: 'A transpose to sanitize and profile', inputs: ['range:384x384', 'zeros:384x384']},
  coo_spmv: {title: 'A sparse product', inputs: ['[1, 0, 1, 0]', '[2, 0, 2, 1]', '[1, 2, 3, 4]', '[1, 10, 100]', 'zeros:2']},
};
