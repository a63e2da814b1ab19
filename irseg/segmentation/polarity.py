from typing import Literal
import torch
from irseg.segmentation.color import class_means, luminance
Polarity = Literal["auto", "dark", "light"]
def is_inverted(images, mask, polarity):
    m=mask.float()[:,0]
    return torch.cat([m[:,0],m[:,-1],m[:,:,0],m[:,:,-1]],1).mean(1)>0.5
