`define TAP(n) n + w
(* top = 1 *)
module top #(parameter W = 8) (input clk, input [W-1:0] a, output reg [7:0] y);
  (* src = "a.v:1" *)
  wire [7:0] _1_, \b[0] = a; // low
  (* keep *) logic w /* synthesis keep */;
  localparam Q = 2;
  assign {_1_[3:1], w} = (a[1] & ~clk & w) + $signed(16'h12) + _2_(a);
  stage #(.W(Q), .V(2)) _3_ (.clk(clk), .d(a ^ _1_), .q());
  function [7:0] _2_;
    input [7:0] s;
    casez (s) 2'b?1: _2_ = s; default: _2_ = 0; endcase
  endfunction
  always @(posedge clk) begin : named
    automatic logic t = w;
    if (t) y[7:4] <= a; else $display("a", _3_.q);
  end
`ifdef A
  generate if (W) begin wire k = `TAP(a); end endgenerate
`endif
endmodule
module stage(d); input d; endmodule
